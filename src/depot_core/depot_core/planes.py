"""Floors and walls in a depth frame, and whether they read flat."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.points import PointGrid

LEAST_POINTS = 150
_CELLS = 7000
_TRIALS = 150
_REFITS = 8
_NEAREST = 0.03
_DEVIATIONS_PER_MEDIAN = 1.4826
_TUKEY_WIDTH = 4.685


@dataclass(frozen=True)
class Plane:
    """A plane in the optical frame."""

    normal: Array
    """A unit vector, to the camera's side."""
    distance: float
    """From the camera."""

    def heights(self, points: Array) -> Array:
        """How far points (..., 3) are from it, on the camera's side."""
        heights: Array = points @ self.normal + self.distance
        return heights

    def holds(self, points: Array) -> Array:
        """Which points are on it, as nearly as a depth camera can tell."""
        near: Array = np.abs(self.heights(points)) < _tolerance(points)
        return near

    def support(self, points: Array) -> float:
        """How many of the points are on it, each counting less the further off it is."""
        return float(np.maximum(1 - (self.heights(points) / _tolerance(points)) ** 2, 0).sum())


def sample_points(frame: DepthFrame) -> Array:
    """Some thousands of a frame's returns, (count, 3), in the picture's order."""
    grid = PointGrid(frame)
    points: Array = grid.points[:, grid.returned].T[:: grid.depth.size // _CELLS + 1].astype(float)
    return points


def largest_planes(points: Array, most: int) -> list[tuple[Plane, Array]]:
    """Planes with their points, the one that fills most of the picture first."""
    rng = np.random.default_rng(0)
    found: list[tuple[Plane, Array]] = []
    while len(found) < most and len(points) >= LEAST_POINTS:
        guess = _best_guess(rng, points)
        plane = None if guess is None else refit(guess, points)
        if plane is None:
            break
        on_it = plane.holds(points)
        found.append((plane, points[on_it]))
        points = points[~on_it]
    return found


def refit(plane: Plane, points: Array) -> Plane | None:
    """The plane that the points near this one lie on. None if they are too few."""
    for _ in range(_REFITS):
        near = points[plane.holds(points)]
        if len(near) < LEAST_POINTS:
            return None
        weights = robust_weights(plane.heights(near))
        # The residual of `points @ v = 1` is each depth's relative error, which is the noise.
        vector = np.linalg.lstsq(near * weights[:, None], weights, rcond=None)[0]
        distance = 1 / float(np.linalg.norm(vector))
        plane = Plane(-vector * distance, distance)
    return plane if np.count_nonzero(plane.holds(points)) >= LEAST_POINTS else None


def robust_weights(misses: Array) -> Array:
    """Factors for the rows of a least-squares fit, by Tukey's biweight."""
    width = _TUKEY_WIDTH * _DEVIATIONS_PER_MEDIAN * np.median(np.abs(misses)) + 1e-9
    weights: Array = np.maximum(1 - (misses / width) ** 2, 0)
    return weights


def _tolerance(points: Array) -> Array:
    tolerance: Array = 0.008 + 0.005 * points[..., 2]
    return tolerance


def _best_guess(rng: np.random.Generator, points: Array) -> Plane | None:
    """RANSAC. Points come in the picture's order, so those of a near index share a surface."""
    first = rng.integers(len(points), size=(_TRIALS, 1))
    nearby = first + rng.integers(len(points) // 4, size=(_TRIALS, 3))
    a, b, c = np.moveaxis(points[nearby % len(points)], 1, 0)
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    distances = -(normals * a).sum(axis=1)
    # Any row of pixels lies in a plane through the camera, and that is no surface.
    guesses = [
        Plane(normal * np.sign(distance), abs(float(distance)))
        for normal, distance in zip(normals, distances)
        if abs(distance) > _NEAREST
    ]
    some = points[:: max(len(points) // 1000, 1)]
    return max(guesses, key=lambda guess: guess.support(some), default=None)
