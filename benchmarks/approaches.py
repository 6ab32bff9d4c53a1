"""Simulated picks through the real node and pick client, over DDS.

./depot exec python benchmarks/approaches.py [--count 200] [--variant NAME] [--jobs 2]
"""

from __future__ import annotations

import argparse
import dataclasses
import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from depot_cli.pick_demo.judge import DockError, Judge
from depot_cli.pick_demo.rig import open_rig
from depot_sim.cameras import camera_with_view
from depot_sim.docking.scenarios import random_row
from depot_sim.docking.truck import Truck, TruckDesign
from depot_sim.sensor import Sensor
from depot_sim.world import pose

VARIANTS = {
    "standard": TruckDesign(),
    "forks-behind": TruckDesign(forks_behind=True),
    "narrow-lens": TruckDesign(camera=camera_with_view(176, 144, 43.6)),
    "640": TruckDesign(camera=camera_with_view(640, 480, 69), sensor=Sensor(rays_per_pixel=4)),
    "high-camera": TruckDesign(camera_height=0.5),
    "multipath": TruckDesign(
        sensor=Sensor(multipath=0.03, scatter=0.03, warp=0.005, dimmest=0.003)
    ),
}
# The client stops on the first status at full depth, and odometry may be a little off by then.
FULL_DEPTH_TOLERANCE = 0.03


@dataclasses.dataclass(frozen=True)
class Outcome:
    """Of one approach."""

    seed: int
    failure: str
    entered: bool
    touched: bool
    wrong_pallet: bool
    attempts: int
    seconds: float
    seen_depth: float
    at_entry: DockError | None


def approach(variant: str, seed: int) -> Outcome:
    rng, design = np.random.default_rng(seed), VARIANTS[variant]
    scenario = random_row(rng, design)
    target = scenario.target
    # As a fleet manager knows a pallet's place: to 15 cm and 5 degrees.
    expected = target.pose @ pose(
        *rng.uniform(-0.15, 0.15, 2), yaw=math.radians(rng.uniform(-5, 5))
    )
    with open_rig(scenario.site, Truck(design, rng, scenario.forks_start)) as rig:
        judge, started = Judge(rig, target), rig.now
        failure = rig.pick(expected, length=round(target.design.side.width, 3), withdraw=0.0)
        entered = judge.deepest > judge.depth_needed - FULL_DEPTH_TOLERANCE
        return Outcome(
            seed=seed,
            failure=failure,
            entered=entered and target.on_forks is not None,
            touched=rig.has_touched,
            wrong_pallet=judge.was_wrong_pallet,
            attempts=rig.server.goals,
            seconds=rig.now - started,
            seen_depth=judge.seen_depth,
            at_entry=judge.at_entry,
        )


def summarise(outcomes: list[Outcome]) -> None:
    print(f"approaches: {len(outcomes)}")
    for name in ("entered", "touched", "wrong_pallet"):
        print(f"{name}: {sum(getattr(outcome, name) for outcome in outcomes)}")
    print(f"lined up more than once: {sum(outcome.attempts > 1 for outcome in outcomes)}")
    print(f"median time: {np.median([outcome.seconds for outcome in outcomes]):.0f} s")
    least, usual = np.nanpercentile([outcome.seen_depth for outcome in outcomes], (0, 50))
    print(f"pockets seen to be free: median {usual:.2f} m deep, least {least:.2f}")
    errors = np.abs([outcome.at_entry for outcome in outcomes if outcome.at_entry]).reshape(-1, 4)
    columns = {
        "distance in 3D (mm)": 1000 * np.linalg.norm(errors[:, :3], axis=1),
        "range (mm)": 1000 * errors[:, 0],
        "across (mm)": 1000 * errors[:, 1],
        "height (mm)": 1000 * errors[:, 2],
        "yaw (degrees)": errors[:, 3],
    }
    for name, values in columns.items() if len(errors) else ():
        most, worst = np.percentile(values, (95, 100))
        print(f"at entry, {name}: 95% within {most:.2f}, worst {worst:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--variant", choices=VARIANTS, default="standard")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    outcomes = []
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for outcome in pool.map(partial(approach, options.variant), seeds):
            outcomes.append(outcome)
            if outcome.failure or outcome.touched or outcome.wrong_pallet or not outcome.entered:
                print(outcome, flush=True)
    summarise(outcomes)


if __name__ == "__main__":
    main()
