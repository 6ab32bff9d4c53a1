"""How soon a simulated truck stops when its pick goes wrong. In real time, so run it when idle.

./depot exec python benchmarks/pick_faults.py [--count 3]
"""

from __future__ import annotations

import argparse

import numpy as np

from depot_cli.pick_demo.faults import FAULTS, stop_after

# Where the tips are when the fault comes: under Nav2, before the face, and with the face unseen.
MOMENTS = {"lining up": -0.8, "going in": -0.15, "half in": 0.45}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    print("| Fault | When | Stopped | Worst delay (s) | Worst travel (cm) | Touched |")
    for fault in FAULTS:
        for moment, depth in MOMENTS.items():
            if (fault, moment) == ("blocked pocket", "half in"):
                continue  # By then the deck hides the pockets from any camera above it.
            stops = [stop_after(fault, depth, seed, real_time=True) for seed in seeds]
            delay, travel = np.max([(stop.delay, stop.travel) for stop in stops], axis=0)
            stopped, touched = sum(bool(s.reason) for s in stops), sum(s.touched for s in stops)
            cells = (
                fault,
                moment,
                f"{stopped} of {len(stops)}",
                f"{delay:.2f}",
                f"{100 * travel:.1f}",
            )
            print(f"| {' | '.join(cells)} | {touched} |", flush=True)


if __name__ == "__main__":
    main()
