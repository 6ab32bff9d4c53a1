"""What guided anchors and Soft-NMS each bring to the detector, on the test split.

./depot synth pallet runs/data
./depot exec python benchmarks/ablation.py runs/data runs/ablation     (after one ./depot train)

Anchors: two short runs of the shipped recipe that differ only in `guided`. They resume.
Suppression: the shipped model, with each method.
"""

from __future__ import annotations

import argparse
import logging
import time
from pathlib import Path

import numpy as np

from depot_core.boxes import SUPPRESSIONS, iou
from depot_core.frame import DepthFrame
from depot_core.inference import Model
from depot_core.pinhole import Pinhole
from depot_training.average_precision import AveragePrecision
from depot_training.pallet.dataset import PADDING, TARGET
from depot_training.recipe import load_recipe
from depot_training.shards import Example, load_split
from depot_training.workflow import export_checkpoint, train_recipe
from pallet_perception.detector import detect
from pallet_perception.pipeline import MODELS
from pallet_perception.settings import PalletSettings

STEPS, SCENES = 3000, 6000


def boxes_of(corners: np.ndarray) -> np.ndarray:
    return np.concatenate([corners.min(-2), corners.max(-2)], -1)


def score(name: str, path: Path, suppression: str, examples: list[Example]) -> None:
    model, precision = Model(path, "pallet"), AveragePrecision()
    found, times, extra = [], [], 0
    for example in examples:
        depth = example["depth"][0] * np.float32(0.001)
        camera = Pinhole(*depth.shape[::-1], *(1 / example["pixel_angles"]).tolist(), 0, 0)
        started = time.perf_counter()
        detections = detect(model, DepthFrame(depth, camera), 0.01, suppression)
        times.append(time.perf_counter() - started)
        labels = example["labels"][example["labels"] != PADDING]
        truth = boxes_of(example["corners"][example["labels"] != PADDING]) - 0.5
        boxes = boxes_of(np.reshape([d.corners for d in detections], (-1, 4, 2)))
        scores = np.array([detection.score for detection in detections])
        precision.add(zip(truth, labels == TARGET), zip(boxes, scores))
        hits = iou(truth, boxes[scores >= PalletSettings().min_score]) >= 0.5
        found += hits.any(1)[labels == TARGET].tolist()
        extra += int((~hits.any(0)).sum())
    print(
        f"{name}: AP50 {precision.at_overlap(0.5):.2%}; at the default min_score, recall "
        f"{np.mean(found):.2%} and {extra} false boxes; {1000 * np.median(times):.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("depot_training").setLevel(logging.INFO)
    models = {}
    for name, guided in (("guided", True), ("plain", False)):
        recipe = load_recipe("pallet")
        recipe["network"]["guided"], recipe["training"]["steps"] = guided, STEPS
        checkpoint, models[name] = (arguments.runs / f"{name}{end}" for end in (".pt", ".onnx"))
        if not models[name].exists():
            train_recipe(recipe, arguments.data, checkpoint)
            export_checkpoint(checkpoint, models[name])
    examples = load_split(arguments.data, "test")[:SCENES]
    for name, path in models.items():
        score(f"{name} anchors, {STEPS} steps", path, "gaussian", examples)
    for suppression in SUPPRESSIONS:
        score(f"shipped, {suppression} suppression", MODELS / "pallet.onnx", suppression, examples)


if __name__ == "__main__":
    main()
