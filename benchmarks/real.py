"""What `depot detect pallet` finds in recorded frames, and how steadily.

./depot exec python benchmarks/real.py DIR

DIR holds one folder for each set: 16-bit PNGs with a camera.yaml, or PCD files. Spreads are
standard deviations over a set, so they show noise only where the camera and the pallet stood still.
Whether they did is checked without the detector's poses, by registering the depth images.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.depth_input import frame_from_file
from depot_core.settings import DepthSettings
from depot_core.transforms import matrix_from_quaternion
from pallet_perception.report import POCKET_STATES

# Millimetres. A set whose poses spread further is taken to be moving.
STILL = 10
# Metres before and behind the face that are compared, and pixels round it.
BAND, MARGIN = 0.3, 8
# OpenCV's defaults, which 4.2 must be given.
UNTIL, BLUR = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001), 5


def movement_of_images(folder: Path, pallet: dict[str, Any]) -> Array:
    """How far each image's depth lies from the set's median one around a pallet: x, y, z in mm."""
    calibration = Calibration.from_yaml(folder / "camera.yaml")
    frames = [frame_from_file(p, calibration, DepthSettings()) for p in folder.glob("*.png")]
    camera, distance = frames[0].camera, pallet["position"][2]
    depths = np.array([frame.depth for frame in frames])
    depths = np.where(depths > 0, depths - distance, BAND).clip(-BAND, BAND).astype(np.float32)
    x0, y0, x1, y1 = np.maximum(np.add(pallet["bbox"], [-MARGIN, -MARGIN, MARGIN, 0]), 0).astype(
        int
    )
    usual = np.median(depths[:, y0:y1, x0:x1], axis=0)
    moves = []
    for depth in depths:
        start = np.array([[1, 0, x0], [0, 1, y0]], np.float32)
        _, warp = cv2.findTransformECC(
            usual, depth, start, cv2.MOTION_TRANSLATION, UNTIL, np.ones_like(depth, np.uint8), BLUR
        )
        further = np.median((depth[y0:y1, x0:x1] - usual)[np.abs(usual) < BAND / 2])
        moves.append([*(warp[:, 2] - (x0, y0)) * distance / (camera.fx, camera.fy), further])
    return np.asarray(np.multiply(moves, 1000))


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
    if positions.std(0).max() < STILL and any(folder.glob("*.png")):
        own = movement_of_images(folder, pallets[len(pallets) // 2]).std(0, ddof=1)
        print(f"  the images' own spread x, y, z {own.round(1).tolist()} mm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    for folder in sorted(path for path in parser.parse_args().sets.iterdir() if path.is_dir()):
        report(folder)


if __name__ == "__main__":
    main()
