"""Changes to a depth frame that leave its faces what they are."""

from __future__ import annotations

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_sim.world import Random


def augment(rng: Random, example: dict[str, Array]) -> dict[str, Array]:
    """A stored example in metres, after flip, blur, gain, noise and salt and pepper."""
    depth, corners = example["depth"][0].astype(np.float32), example["corners"]
    depth *= np.float32(0.001 * rng.uniform(0.9, 1.1))
    if rng.random() < 0.5:
        depth = cv2.flip(depth, 1)
        corners = corners[:, [1, 0, 3, 2]] * (-1, 1) + (depth.shape[1], 0)
    valid = (depth > 0).astype(np.float32)
    if rng.random() < 0.1:
        sigma = rng.uniform(0.4, 0.9)
        blurred, weight = (cv2.GaussianBlur(image, (3, 3), sigma) for image in (depth, valid))
        depth = valid * blurred / np.maximum(weight, 1e-6)
    if rng.random() < 0.2:
        depth += valid * rng.standard_normal(depth.shape, np.float32) * rng.uniform(0.001, 0.012)
    if rng.random() < 0.15:
        spots = rng.integers(depth.size, size=int(depth.size * rng.uniform(0, 0.02)))
        depth.flat[spots] = rng.uniform(0.3, 8, len(spots)) * (rng.random(len(spots)) < 0.5)
    return {**example, "depth": depth[None], "corners": corners.astype(np.float32)}
