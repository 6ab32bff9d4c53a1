"""The pallet demo: one pick, told as it goes, and compared with the truth."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Sequence

import numpy as np

from depot_cli.output import report_progress
from depot_cli.pick_demo.animation import Film
from depot_cli.pick_demo.judge import Judge
from depot_cli.pick_demo.rig import PickRig, open_rig
from depot_core.errors import DepotError
from depot_sim.cameras import camera_with_view
from depot_sim.docking.scenarios import showroom
from depot_sim.docking.truck import Truck, TruckDesign
from depot_sim.sensor import Sensor
from depot_sim.world import pose
from pallet_perception.pick.status import Reason, State
from pallet_perception.settings import PalletSettings

_DESIGN = TruckDesign(camera=camera_with_view(320, 240, 69), sensor=Sensor(rays_per_pixel=4))
# The client is told the pallet's place only roughly.
_MAP_ERROR = pose(0.1, -0.12, yaw=0.06)
_ROW = "{:>6}  {:11}  {:>7}  {:9}  {:11}  {}"


def run(picture: Path, assignments: Sequence[str]) -> None:
    """The animation is saved beside the picture."""
    defaults = PalletSettings()
    changed = asdict(defaults.assigned(assignments)).items() - asdict(defaults).items()
    rng = np.random.default_rng(0)
    scenario = showroom(rng, _DESIGN)
    report_progress("Starting the pallet node and a simulated forklift ...")
    with open_rig(scenario.site, Truck(_DESIGN, rng, scenario.forks_start), dict(changed)) as rig:
        report_progress("The node is active. Starting the pick client ...")
        judge, film = Judge(rig, scenario.target), Film(rig)
        _narrate(rig)
        failure = rig.pick(scenario.target.pose @ _MAP_ERROR)
    animation = picture.with_suffix(".gif")
    film.save(picture, animation)
    if failure or rig.has_touched or judge.at_entry is None:
        raise DepotError(f"{failure or 'the forks hit something'}; {animation} shows what happened")
    error = judge.at_entry
    print(
        f"\nPicked: the tines went {judge.deepest:.2f} m in and touched nothing. At entry the dock "
        f"pose was off by\n{1000 * error.across:+.1f} mm across, {1000 * error.range:+.1f} mm in "
        f"range, {1000 * error.height:+.1f} mm in height and {error.yaw:+.2f} deg in yaw."
        f"\nPicture: {picture}\nAnimation: {animation}"
    )


def _narrate(rig: PickRig) -> None:
    """Print a row whenever the status changes."""
    started, rows = rig.now, [("", "", "")]
    print(_ROW.format("time s", "state", "tips m", "pose", "ok_to_enter", "reason"))

    def print_change() -> None:
        status = rig.status
        state, reason = State(status.state).name.lower(), Reason(status.reason_code).name.lower()
        source = ("predicted" if status.predicted else "measured") if status.target_id else "-"
        if (state, source, reason) != rows[-1]:
            rows.append((state, source, reason))
            depth = f"{status.insertion_depth:+.2f}" if status.target_id else "-"
            cells = state, depth, source, str(status.ok_to_enter).lower(), reason
            print(_ROW.format(f"{rig.now - started:.1f}", *cells), flush=True)

    rig.on_step.append(print_change)
