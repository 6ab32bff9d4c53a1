"""Light, lens and sensor."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_sim.parcels.chance import log_uniform, smooth_field
from depot_sim.world import Random, Span


@dataclass(frozen=True)
class Conditions:
    """The ranges that one photograph is drawn from. Lengths are in pixels."""

    blur: Span = (0.4, 1.3)
    """The lens's standard deviation."""
    motion: float = 4.0
    gain: Span = (0.55, 1.25)
    """Above about 1.1, paper saturates and strokes grow thin."""
    glare: float = 0.6
    """The most that a highlight washes out, from 0 to 1."""
    noise: float = 5.0


def photograph(
    rng: Random, scene: Array, conditions: Conditions, glare_at: Array | None = None
) -> Array:
    """A uint8 picture of a grey scene. Half have glare, near `glare_at` or anywhere."""
    height, width = scene.shape
    size = max(width, height)
    light = smooth_field(rng, width, height, size / rng.uniform(1, 4)) * rng.uniform(0.02, 0.14) + 1
    picture: Array = scene * (light * log_uniform(rng, *conditions.gain))
    if rng.random() < 0.5:
        x, y = rng.random(2) * (width, height) if glare_at is None else glare_at
        across, down = (
            np.exp(
                -(((np.arange(side, dtype=np.float32) - at) / (size * rng.uniform(0.03, 0.2))) ** 2)
            )
            for side, at in ((width, float(x)), (height, float(y)))
        )
        veil = np.outer(down, across * rng.uniform(0.3, 1) * conditions.glare)
        picture += veil * np.maximum(275 - picture, 0)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(*conditions.blur))
    if conditions.motion and rng.random() < 0.4:
        picture = cv2.filter2D(
            picture, -1, _streak(rng.uniform(0, conditions.motion), rng.uniform(0, math.pi))
        )
    noise = rng.standard_normal(picture.shape, np.float32) * rng.uniform(0.1, 1) * conditions.noise
    taken: Array = np.clip(picture + noise, 0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        _, encoded = cv2.imencode(
            ".jpg", taken, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
        )
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return taken


def _streak(length: float, angle: float) -> Array:
    reach = math.ceil(length / 2)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, beside = (
        x * math.cos(angle) + y * math.sin(angle),
        y * math.cos(angle) - x * math.sin(angle),
    )
    weights = np.clip(length / 2 + 0.5 - np.abs(along), 0, 1) * np.clip(1 - np.abs(beside), 0, 1)
    kernel: Array = (weights / weights.sum()).astype(np.float32)
    return kernel
