"""Depth in and poses out, against the peers' networks alone, on one thread in one run.

./depot exec python benchmarks/speed.py runs/peers     (export_peers.py fills that folder)
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Callable

import cv2
import numpy as np
import onnxruntime
from timing import milliseconds

from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.depth_input import frame_from_array
from depot_training.pallet.trials import TRIALS, Trial
from pallet_perception.pipeline import PalletPipeline

ROUNDS, FRAMES_A_ROUND = 20, 25
PEER_RUNS_A_ROUND = {"yolo26n": FRAMES_A_ROUND, "faster_rcnn": 1}


def peer(path: Path) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (source,) = session.get_inputs()
    feeds = {source.name: np.random.default_rng(0).random(source.shape, np.float32)}
    session.run(None, feeds)
    return lambda: session.run(None, feeds)


def compare(trial: Trial, peers_folder: Path) -> None:
    camera, pipeline = trial.camera, PalletPipeline()
    calibration = Calibration(camera)
    scenes = (trial.shot(index, seed=1) for index in range(ROUNDS * FRAMES_A_ROUND))
    images = [np.rint(shot.depth * 1000).astype(np.uint16) for shot in scenes]
    peers = {name: peer(peers_folder / f"{name}-{camera.width}.onnx") for name in PEER_RUNS_A_ROUND}

    def find_pallets(image: Array) -> int:
        frame = frame_from_array(image, calibration, pipeline.settings)
        return len(pipeline.process(frame).pallets)

    counts = np.array([find_pallets(image) for image in images])
    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in peers}
    # Short turns, so that a machine whose speed wanders treats all alike.
    for first in range(0, len(images), FRAMES_A_ROUND):
        ours += [milliseconds(find_pallets, i) for i in images[first : first + FRAMES_A_ROUND]]
        for name, run in peers.items():
            theirs[name] += [milliseconds(run) for _ in range(PEER_RUNS_A_ROUND[name])]

    print(f"{camera.width}x{camera.height}: {len(images)} scenes, {counts.mean():.2f} pallets each")
    print(
        f"  ours: mean {np.mean(ours):.2f} ms, median {np.median(ours):.2f} ms, "
        f"99th percentile {np.percentile(ours, 99):.2f} ms"
    )
    for count in np.unique(counts):
        times = np.array(ours)[counts == count]
        print(f"    with {count} found: median {np.median(times):.2f} ms ({len(times)} scenes)")
    for name, times_of_peer in theirs.items():
        mean, median = np.mean(times_of_peer), np.median(times_of_peer)
        print(
            f"  {name}: mean {mean:.2f} ms; we are {mean / np.mean(ours):.2f}x as fast by the mean "
            f"and {median / np.median(ours):.2f}x by the median"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path)
    folder = parser.parse_args().peers
    cv2.setNumThreads(1)
    for name in ("core-176", "core-640"):
        compare(TRIALS[name], folder)


if __name__ == "__main__":
    main()
