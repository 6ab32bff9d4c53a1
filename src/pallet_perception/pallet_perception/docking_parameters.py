"""Write the docking server's parameters, from the running pallet node's settings and from TF."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import yaml

from depot_core.errors import DepotError, SettingsError
from depot_core.files import write_atomically
from depot_core.node_settings import NodeSettings
from depot_ros.survey import Survey, open_survey, prefix_of
from pallet_perception.docking_server import NO_COSTMAP, SERVER_NAME, Release, server_parameters
from pallet_perception.nav2 import docking_parameters
from pallet_perception.settings import PalletSettings

_DETECTOR = "pallet_perception"


def parameter_file(survey: Survey, costmap: str) -> str:
    release = Release.installed_in(prefix_of("opennav_docking"))
    frames = survey.settings_of(_DETECTOR, NodeSettings)
    settings = survey.settings_of(_DETECTOR, PalletSettings)
    # With no forks there is nothing to wait for, and `docking_parameters` says what is missing.
    forks_in_base = survey.transform(frames.base_frame, settings.fork_frame or frames.base_frame)
    docking = docking_parameters(settings, forks_in_base)
    parameters = server_parameters(docking, frames, release, costmap)
    return yaml.safe_dump({f"/**/{SERVER_NAME}": {"ros__parameters": parameters}}, sort_keys=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--costmap", default="local_costmap", help=f"its node, or '{NO_COSTMAP}'")
    parser.add_argument(
        "--for-launch",
        type=Path,
        metavar="FILE",
        help="write there and not to standard output, unless a docking server already runs",
    )
    words = sys.argv[1:]
    options = parser.parse_args(words[: [*words, "--ros-args"].index("--ros-args")])
    try:
        with open_survey("docking_parameters") as survey:
            text = parameter_file(survey, options.costmap)
            if options.for_launch is None:
                print(text, end="")
            elif survey.has_neighbour(SERVER_NAME):
                raise SettingsError(
                    f"a {SERVER_NAME} already runs in this namespace, and two would both steer; "
                    "take it out of your Nav2 launch file, or launch with nav2:=false"
                )
            else:
                write_atomically(options.for_launch, text.encode())
    except DepotError as error:
        sys.exit(f"Cannot set up the docking server: {error}")


if __name__ == "__main__":
    main()
