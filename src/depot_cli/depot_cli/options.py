"""The arguments and options that commands share, and the settings that they add up to."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Sequence, TypeVar

import typer

from depot_core.errors import SettingsError

if TYPE_CHECKING:
    from depot_core.node_settings import NodeSettings
    from depot_core.settings import DetectorSettings

_Settings = TypeVar("_Settings", bound="DetectorSettings")


class Kind(str, Enum):
    """The detectors."""

    PALLET = "pallet"
    WAYBILL = "waybill"


KIND = typer.Argument(
    ..., metavar="KIND", help="The detector: pallet or waybill.", show_default=False
)
JSON = typer.Option(False, "--json", help="Print one line of JSON for each frame.")
DRAW = typer.Option(None, "--draw", metavar="DIR", help="Save a picture of each result there.")
THREADS = typer.Option(None, "--threads", metavar="N", help="CPU threads; 1 unless set.")
PARAM = typer.Option(None, "--param", metavar="NAME=VALUE", help="Change a setting; repeatable.")
CONFIG = typer.Option(None, "--config", metavar="FILE", help="The node's ROS parameter file.")
CAMERA_INFO = typer.Option(
    None,
    "--camera-info",
    metavar="FILE",
    help="A ROS calibration file; for depth, the camera.yaml beside each input unless set.",
)


def chosen_settings(
    defaults: _Settings,
    node_name: str,
    config: Path | None,
    assignments: Sequence[str] | None,
    threads: int | None,
) -> _Settings:
    """The defaults, overridden by `--config`, then `--param`, then `--threads`."""
    from depot_core.node_settings import NodeSettings
    from depot_core.parameter_file import apply_parameter_file

    settings = defaults
    if config is not None:
        node_only = [declared.name for declared in NodeSettings.declarations()]
        settings = apply_parameter_file(settings, config, node_name, node_only)
    settings = settings.assigned(assignments or ())
    return settings if threads is None else settings.updated({"threads": threads})


def chosen_with_node_settings(
    defaults: _Settings,
    node_name: str,
    config: Path | None,
    assignments: Sequence[str] | None,
    threads: int | None,
) -> tuple[_Settings, NodeSettings]:
    """The same, for a command that also has the settings of a node, such as its frames."""
    from depot_core.node_settings import NodeSettings
    from depot_core.parameter_file import apply_parameter_file
    from depot_core.settings import suggest_name

    node_settings = NodeSettings()
    own_names = [declared.name for declared in defaults.declarations()]
    node_names = [declared.name for declared in node_settings.declarations()]
    own: list[str] = []
    of_node: list[str] = []
    for assignment in assignments or ():
        name = assignment.partition("=")[0].rstrip(":").strip()
        if "=" in assignment and name not in own_names + node_names:
            advice = suggest_name(name, own_names + node_names)
            raise SettingsError(f"unknown setting '{name}'; {advice}")
        (of_node if name in node_names else own).append(assignment)
    if config is not None:
        node_settings = apply_parameter_file(node_settings, config, node_name, own_names)
    settings = chosen_settings(defaults, node_name, config, own, threads)
    return settings, node_settings.assigned(of_node)
