"""How nearly `depot calibrate pallet` finds a simulated camera's mount.

./depot exec python benchmarks/calibrate.py [--trucks 100] [--frames 16]

Each truck has its own mount, forks and kind of pallet, which stands exactly square. `tips` is the
error that docking inherits: how far across a point at the tines' tips is misplaced. `covered` is
the share of errors within twice the printed deviation, for the worst of the six.
"""

from __future__ import annotations

import argparse
import math
import re
from collections import Counter

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import CalibrationError
from depot_core.pinhole import Pinhole
from depot_sim.cameras import camera_with_view
from depot_sim.pallets import STANDARD, add_pallet
from depot_sim.raycast import cast
from depot_sim.sensor import Sensor, measure
from depot_sim.shot import Shot
from depot_sim.world import BODY_FROM_OPTICAL, Part, World, around, pose
from pallet_perception.forks import Forks
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.survey import survey

SR_4000, VGA = camera_with_view(176, 144, 43.6), camera_with_view(640, 480, 69)
MULTIPATH = Sensor(rays_per_pixel=4, multipath=0.03, scatter=0.03, warp=0.005, dimmest=0.005)
# The camera, its faults, its height and its roll in degrees.
TRIALS = {
    "carriage-176": (SR_4000, Sensor(), (0.15, 0.5), 0),
    "carriage-640": (VGA, Sensor(rays_per_pixel=4), (0.15, 0.5), 0),
    "chassis-640": (VGA, Sensor(rays_per_pixel=4), (0.6, 1.2), 0),
    "on-its-side-640": (VGA, Sensor(rays_per_pixel=4), (0.15, 0.5), 90),
    "multipath-640": (VGA, MULTIPATH, (0.15, 0.5), 0),
}


def try_truck(
    seed: int,
    frames: int,
    pipeline: PalletPipeline,
    trial: tuple[Pinhole, Sensor, tuple[float, float], float],
) -> tuple[Array, Array]:
    """The errors in x, y, z, roll, pitch, yaw and at the tips, and the first six's deviations."""
    camera, sensor, heights, roll = trial
    rng = np.random.default_rng(seed)
    forks = Forks(rng.uniform(1.0, 1.2), rng.uniform(0.1, 0.16), 0.04, rng.uniform(0.37, 0.56))
    gap, height = rng.uniform(0.5, 0.9), rng.uniform(*heights)
    heel = -gap - forks.length
    world, room, tines = World(), Part(0.4), Part(0.3)
    add_pallet(world, rng, list(STANDARD.values())[seed % len(STANDARD)], pose())
    room.add(around(0, 20), around(0, 20), (-0.1, 0))
    room.add((2.5, 2.6), around(0, 20), (0, 5))
    for tine in forks.tines:
        tines.add(*zip(tine.low, tine.high))
    world.add(room, pose())
    world.add(tines, pose(heel, 0, rng.uniform(0.045, 0.08)))
    yaw, pitch, lean = np.radians(rng.uniform(-3, 3, 3))
    x, y = heel + rng.uniform(-0.2, 0.05), rng.uniform(-0.08, 0.08)
    body = pose(x, y, height, yaw, pitch + math.atan2(height, -x), lean + math.radians(roll))
    truth = body @ BODY_FROM_OPTICAL
    rays = cast(world, camera, truth, sensor.rays_per_pixel)
    # Only the noise changes from frame to frame; a still camera's other faults stay as they are.
    faults = measure(rng, Sensor(**{**vars(sensor), "noise": 0.0}), camera, *rays)
    plain, clean = Sensor(rays_per_pixel=1), (faults[None], np.ones_like(faults[None]), rays[2][:1])
    depths = [measure(rng, plain, camera, *clean) for _ in range(frames)]
    found = survey([Shot(d, camera, truth, ()).frame() for d in depths], pipeline, forks, gap)
    error = found.pose @ np.linalg.inv(truth)
    turns = cv2.Rodrigues(error[:3, :3])[0].ravel()
    at_tips = (error @ (-gap, 0, 0.06, 1))[1]
    return np.array([*(found.pose - truth)[:3, 3], *turns, at_tips]), found.deviations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trucks", type=int, default=100)
    parser.add_argument("--frames", type=int, default=16)
    arguments, pipeline = parser.parse_args(), PalletPipeline()
    cv2.setNumThreads(1)
    print("95th percentiles, in mm and degrees")
    print("trial | done | along | across | height | roll | pitch | yaw | tips | covered | refused")
    for name, trial in TRIALS.items():
        results, refusals = [], Counter[str]()
        for seed in range(arguments.trucks):
            try:
                results.append(try_truck(seed, arguments.frames, pipeline, trial))
            except CalibrationError as error:
                refusals[re.split(r"[:;(\d]", str(error))[0].strip()] += 1
        errors, deviations = (np.abs(column) for column in zip(*results))
        worst = np.percentile(errors, 95, axis=0) * [*[1000] * 3, *[180 / math.pi] * 3, 1000]
        covered = (errors[:, :6] <= 2 * deviations).mean(axis=0)
        cells = [f"{value:.{2 if 3 <= axis < 6 else 1}f}" for axis, value in enumerate(worst)]
        row = name, f"{len(results)}/{arguments.trucks}", *cells, f"{covered.min():.0%}"
        print(*row, dict(refusals), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
