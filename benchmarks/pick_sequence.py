"""One node through three simulated picks and drops: from the floor, a stack and a rack.

./depot exec python benchmarks/pick_sequence.py [--count 3]
"""

from __future__ import annotations

import argparse
import math

import numpy as np
from depot_msgs.srv import CheckVolume, SelectTarget
from tf2_msgs.msg import TFMessage

from depot_cli.pick_demo.judge import Judge
from depot_cli.pick_demo.rig import PickRig, open_rig
from depot_core.arrays import Array
from depot_core.messages import stamp_seconds
from depot_core.transforms import heading, inverse, matrix_of
from depot_ros.messages import make
from depot_sim.docking.scenarios import (
    TRAVEL_HEIGHT,
    add_rack,
    add_stack,
    cartons,
    room,
    start_pose,
)
from depot_sim.docking.site import SitePallet
from depot_sim.docking.truck import Truck, TruckDesign
from depot_sim.pallets import EPAL
from depot_sim.world import pose
from pallet_perception.pick.status import State

RIGHT_STATES = "idle approaching entering inserted carrying inserted entering idle"
RACK_LEVEL = 1.2
# A carried or just dropped pallet is known by dead reckoning only.
STALE_METRES = 0.08
DEADLINE_SECONDS = 120


class StaleFrames:
    """Counts the pallet frames in TF that have no pallet at them."""

    def __init__(self, rig: PickRig) -> None:
        self._rig, self._inbox = rig, rig.session.listen(TFMessage, "tf")
        self.checked = self.stale = 0
        rig.on_step.append(self._watch)

    def _watch(self) -> None:
        rig = self._rig
        faces = [
            pallet.pose @ face.pose for pallet in rig.site.pallets for face in pallet.body.faces
        ]
        for sent in (sent for message in self._inbox for sent in message.transforms):
            is_fresh = stamp_seconds(sent.header.stamp) > rig.now - 0.07
            if sent.child_frame_id.startswith("pallet_") and is_fresh:
                in_odometry = matrix_of(sent.transform.translation, sent.transform.rotation)
                place = (rig.truck.base @ inverse(rig.truck.odometry) @ in_odometry)[:3, 3]
                self.checked += 1
                self.stale += min(math.dist(face[:3, 3], place) for face in faces) > STALE_METRES
        self._inbox.clear()


def turn_to(rig: PickRig, direction: float) -> None:
    while abs(left := math.remainder(direction - heading(rig.truck.base), math.tau)) > 0.02:
        rig.truck.drive(0, float(np.clip(1.5 * left, -0.4, 0.4)))
        rig.step()
    rig.truck.drive(0, 0)
    rig.run_until(lambda: False, 0.5)


def drive(rig: PickRig, metres: float) -> None:
    goal = rig.truck.travelled + abs(metres)
    while rig.truck.travelled < goal:
        rig.truck.drive(math.copysign(0.4, metres), 0)
        rig.step()
    rig.truck.drive(0, 0)
    rig.run_until(lambda: rig.truck.is_still, DEADLINE_SECONDS)


def set_forks(rig: PickRig, height: float) -> None:
    rig.truck.height_command = height
    rig.run_until(lambda: rig.truck.is_still, DEADLINE_SECONDS)
    rig.run_until(lambda: False, 0.3)


def stamped(rig: PickRig, where: Array) -> object:
    return make.pose_stamped(make.header(make.time(0), "odom"), rig.truck.in_odometry(where))


def is_occupied(rig: PickRig, where: Array) -> bool:
    request = CheckVolume.Request(pose=stamped(rig, where), size=make.vector((1.2, 0.8, 0.3)))
    answer = rig.session.call(CheckVolume, "pallet_perception/check_volume", request)
    return bool(answer.state == CheckVolume.Response.OCCUPIED)


def can_select(rig: PickRig, where: Array) -> bool:
    request = SelectTarget.Request(expected=stamped(rig, where))
    return bool(rig.session.call(SelectTarget, "pallet_perception/select_target", request).success)


def pick_and_drop(rig: PickRig, pallet: SitePallet) -> list[str]:
    """What went wrong. The truck starts facing the pallet, and ends facing along the aisle."""
    judge, stood_at, stacked = Judge(rig, pallet), pallet.pose, set()
    rig.on_step.append(lambda: stacked.add(len(rig.status.stacked_ids)))
    if failure := rig.pick(stood_at, withdraw=2.0):
        return [failure]
    faults = ["its old place could be selected"] * can_select(rig, stood_at)
    faults += [f"stacked: {max(stacked)}"] * (max(stacked) != len(pallet.stacked))
    turn_to(rig, math.pi)
    drive(rig, 1.0)
    set_forks(rig, 0.07)
    drive(rig, -2.0)
    faults += ["the dropped pallet's spot is not occupied"] * (not is_occupied(rig, pallet.pose))
    set_forks(rig, TRAVEL_HEIGHT)
    states = " ".join(State(state).name.lower() for state in judge.states)
    return faults + [f"states: {states}"] * (states != RIGHT_STATES)


def one_shift(seed: int) -> bool:
    rng, design = np.random.default_rng(seed), TruckDesign()
    site, rack_at = room(rng, wall=2.5), pose(y=6)
    add_rack(site, rack_at, 1.1, RACK_LEVEL)
    site.add_pallet(EPAL, rack_at, cartons(EPAL, 0.8))
    jobs = {
        "floor": site.add_pallet(EPAL, pose(), cartons(EPAL, 0.7)),
        "stack": add_stack(site, EPAL, pose(y=3), 4)[2],
        "rack": site.add_pallet(EPAL, rack_at @ pose(z=RACK_LEVEL), cartons(EPAL, 0.6)),
    }
    start = start_pose(design, 3.2, rng.uniform(-0.3, 0.3), rng.uniform(-10, 10))
    with open_rig(site, Truck(design, rng, start)) as rig:
        frames, is_right = StaleFrames(rig), True
        for name, pallet in jobs.items():
            if name != "floor":
                x, y = (-3.4, pallet.pose[1, 3] + rng.uniform(-0.3, 0.3)) - rig.truck.base[:2, 3]
                turn_to(rig, math.atan2(y, x))
                drive(rig, math.hypot(x, y))
                turn_to(rig, 0)
            faults = pick_and_drop(rig, pallet) + ["touched something"] * rig.has_touched
            print(f"seed {seed}, {name}: {'; '.join(faults) or 'every state right'}", flush=True)
            is_right &= not faults
    print(f"seed {seed}: {frames.stale} of {frames.checked} pallet frames had no pallet at them")
    return is_right and not frames.stale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3)
    count = parser.parse_args().count
    print(f"{sum(one_shift(seed) for seed in range(count))} of {count} shifts were wholly right")


if __name__ == "__main__":
    main()
