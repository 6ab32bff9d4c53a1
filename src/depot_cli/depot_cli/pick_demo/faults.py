"""Things that go wrong in the middle of a simulated pick, and how the truck stops."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable

import numpy as np
from depot_msgs.msg import PickStatus

from depot_cli.pick_demo.judge import Judge
from depot_cli.pick_demo.rig import PickRig, open_rig
from depot_core.messages import stamp_seconds
from depot_sim.docking.scenarios import random_row, start_pose
from depot_sim.docking.site import SitePallet
from depot_sim.docking.truck import Truck, TruckDesign
from depot_sim.world import Part, around, pose

_SILENCE_SECONDS = 0.1


def _block_a_pocket(rig: PickRig, target: SitePallet) -> None:
    """A brick lies 5 cm in, where the left tine must go."""
    brick, floor = Part(0.5), target.design.front.pocket_bottom
    brick.add((0.05, 0.2), around(rig.truck.design.forks.spacing / 2, 0.1), (floor, floor + 0.065))
    target.body.add(brick, pose())


def _remove_the_pallet(rig: PickRig, target: SitePallet) -> None:
    rig.site.pallets.remove(target)


def _unplug_the_camera(rig: PickRig, _: SitePallet) -> None:
    rig.camera_works = False


def _kill_the_node(rig: PickRig, _: SitePallet) -> None:
    rig.session.processes.remove(rig.process)
    rig.real_time = True
    rig.process.popen.terminate()


FAULTS: dict[str, Callable[[PickRig, SitePallet], None]] = {
    "blocked pocket": _block_a_pocket,
    "pallet removed": _remove_the_pallet,
    "camera unplugged": _unplug_the_camera,
    "node stopped": _kill_the_node,
}


@dataclass
class Stop:
    """What followed a fault."""

    delay: float = math.inf
    """Seconds until the status said to stop, or fell silent."""
    travel: float = math.inf
    """Metres that the truck went on."""
    reason: str = ""
    """The client's."""
    touched: bool = False


def stop_after(fault: str, depth: float, seed: int, real_time: bool = False) -> Stop:
    """One pick, with the fault coming when the tips are `depth` past the face."""
    rng, design, stop = np.random.default_rng(seed), TruckDesign(), Stop()
    scenario = random_row(rng, design)
    start = start_pose(design, 2.8, *rng.uniform(-1, 1, 2) * (0.15, 5))
    truck, target = Truck(design, rng, start), scenario.target
    # So that the fault does not always come at the same point between two frames.
    depth += rng.uniform(-0.02, 0.02)
    came: list[float] = []
    with open_rig(scenario.site, truck) as rig:
        judge = Judge(rig, target)

        def watch() -> None:
            rig.real_time |= real_time and judge.depth > depth - 0.15
            if not came and judge.depth > depth:
                came.extend((rig.now, truck.travelled))
                FAULTS[fault](rig, target)
            elif came and math.isinf(stop.delay) and _says_stop(rig):
                stop.delay = rig.now - came[0]

        rig.on_step.append(watch)
        reason = rig.pick(target.pose, length=round(target.design.side.width, 3), withdraw=0.0)
        rig.run_until(lambda: False, 1.0)
    if came:
        stop.reason, stop.travel, stop.touched = reason, truck.travelled - came[1], rig.has_touched
    return stop


def _says_stop(rig: PickRig) -> bool:
    """Stricter than `ok_to_enter` being false, which it is anyway while the truck lines up."""
    is_silent = rig.now - stamp_seconds(rig.status.header.stamp) > _SILENCE_SECONDS
    return bool(is_silent or rig.status.reason_code < PickStatus.WRONG_HEIGHT)
