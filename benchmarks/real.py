"""What `depot detect pallet` finds in recorded frames, and how steadily.

./depot exec python benchmarks/real.py DIR

DIR holds one folder for each set: 16-bit PNGs with a camera.yaml, or PCD files. Spreads are
standard deviations over a set, so they show noise only where the camera and the pallet stood still.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from depot_core.transforms import matrix_from_quaternion
from pallet_perception.report import POCKET_STATES


def report(folder: Path) -> None:
    command = [sys.executable, "-m", "depot_cli", "detect", "pallet", "--json", str(folder)]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    frames = [json.loads(line) for line in lines]
    pallets = [frame["detections"][0] for frame in frames if frame["detections"]]
    further = sum(len(frame["detections"]) for frame in frames) - len(pallets)
    latency = np.median([frame["latency_ms"] for frame in frames])
    print(f"{folder.name}: {len(pallets)} of {len(frames)}, {further} further; {latency:.1f} ms")
    if len(pallets) < 2:
        return
    positions = 1000 * np.array([pallet["position"] for pallet in pallets])
    changes = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    headings = [matrix_from_quaternion(pallet["orientation"])[0, 0] for pallet in pallets]
    widths = [1000 * pallet["face_width"] for pallet in pallets if pallet["face_width"]]
    states = Counter(POCKET_STATES[p["clear"]] for pallet in pallets for p in pallet["pockets"])
    print(
        f"  spread x, y, z {positions.std(0, ddof=1).round(1).tolist()} mm, "
        f"yaw {np.degrees(np.arcsin(headings)).std(ddof=1):.2f} deg; "
        f"median change between frames {np.median(changes):.1f} mm; "
        f"width {np.mean(widths):.0f} mm in {len(widths)}; pockets {dict(states)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    for folder in sorted(path for path in parser.parse_args().sets.iterdir() if path.is_dir()):
        report(folder)


if __name__ == "__main__":
    main()
