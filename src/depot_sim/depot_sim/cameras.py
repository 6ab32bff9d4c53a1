"""Cameras to simulate."""

from __future__ import annotations

import math

from depot_core.pinhole import Pinhole
from depot_sim.world import Random


def camera_with_view(width: int, height: int, across_degrees: float) -> Pinhole:
    """A centred camera with square pixels and this horizontal field of view."""
    focal = width / 2 / math.tan(math.radians(across_degrees) / 2)
    return Pinhole(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def random_camera(rng: Random) -> Pinhole:
    """Any resolution, shape and field of view that depth cameras are sold in."""
    width = int(rng.choice((128, 160, 176, 176, 176, 224, 320, 352, 512, 640, 640, 640, 848)))
    aspect = rng.choice((1.0, 1.22, 1.22, 1.33, 1.33, 1.33, 1.78))
    across = rng.uniform(40, 75) if rng.random() < 0.85 else rng.uniform(75, 105)
    camera = camera_with_view(width, round(width / aspect), across)
    left, top = (rng.normal(0, 0.02, 2) * width).astype(int)
    return camera.cropped(int(left), int(top), camera.width, camera.height)
