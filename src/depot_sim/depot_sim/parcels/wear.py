"""What happens to a label between the printer and the camera."""

from __future__ import annotations

import math

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_sim.parcels.chance import smooth_field
from depot_sim.world import Random


def paper_of(rng: Random, ink: Array, px_per_mm: float, crease_chance: float) -> Array:
    """float32 brightness of printed paper, with uneven print, dead printer dots and creases."""
    height, width = ink.shape
    darkness = rng.uniform(0.68, 0.97) + 0.06 * smooth_field(rng, width, height, 14 * px_per_mm)
    for column in rng.integers(width, size=rng.poisson(0.4)):
        darkness[:, column] *= max(1 - 0.15 * px_per_mm, 0.2)
    paper: Array = (1 - ink * np.minimum(darkness, 1) / 255) * rng.uniform(205, 245)
    if rng.random() < crease_chance:
        paper *= _creases(rng, width, height, px_per_mm)
    return paper.astype(np.float32, copy=False)


def _creases(rng: Random, width: int, height: int, px_per_mm: float) -> Array:
    """Folds that are light on one side and dark on the other."""
    shade = np.zeros((height, width), np.float32)
    for _ in range(rng.integers(1, 5)):
        turns = rng.uniform(0, math.tau) + rng.normal(0, 0.2, 6).cumsum()
        steps = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(4, 14) * px_per_mm
        path = steps.cumsum(0) - steps[:3].sum(0) + rng.random(2) * (width, height)
        thickness = max(round(rng.uniform(0.2, 0.9) * px_per_mm), 1)
        strength = rng.uniform(0.1, 0.45)
        for shift, tone in ((thickness, strength / 2), (0, -strength)):
            cv2.polylines(shade, [(path + shift).astype(np.int32)], False, tone, thickness)
    return 1 + cv2.GaussianBlur(shade, (0, 0), max(0.3 * px_per_mm, 0.5))


class Bend:
    """The warp of paper on a soft or tilted parcel, as a smooth shift of each pixel."""

    def __init__(
        self, rng: Random, width: int, height: int, px_per_mm: float, waves: float, tilt: float
    ) -> None:
        """`waves` is in millimetres; `tilt` is the corners' shift as a share of the size."""
        corners = rng.normal(0, tilt * min(width, height), (2, 2, 2)).astype(np.float32)
        columns, rows = (
            np.linspace(0, 1, width, dtype=np.float32),
            np.linspace(0, 1, height, dtype=np.float32),
        )
        across, down = np.stack([1 - columns, columns]), np.stack([1 - rows, rows], 1)
        self._shift = [
            down @ lean @ across
            + smooth_field(rng, width, height, 32 * px_per_mm) * float(waves * px_per_mm)
            for lean in corners
        ]

    def apply(self, picture: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        height, width = picture.shape
        x = self._shift[0] + np.arange(width, dtype=np.float32)
        y = self._shift[1] + np.arange(height, dtype=np.float32)[:, None]
        return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=border)

    def moved(self, points: Array) -> Array:
        """Where points (n, 2) of the flat picture are in the bent one."""
        height, width = self._shift[0].shape
        bent = points
        for _ in range(3):
            x, y = np.clip(np.rint(bent), 0, (width - 1, height - 1)).astype(int).T
            bent = points - np.column_stack([shift[y, x] for shift in self._shift])
        return bent
