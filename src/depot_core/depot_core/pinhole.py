"""An ideal camera in the optical frame: x right, y down, z forward."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from depot_core.arrays import Array


@dataclass(frozen=True)
class Pinhole:
    """Intrinsics with no distortion. As in ROS, pixel centres lie at whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def matrix(self) -> Array:
        """The 3x3 intrinsic matrix, which ROS calls K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def project(self, points: Array) -> Array:
        """Pixels (..., 2) of points (..., 3) in front of the camera."""
        pixels: Array = points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels

    def rays(self, pixels: Array) -> Array:
        """The (x/z, y/z) of the ray through each of the pixels (..., 2)."""
        rays: Array = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return rays

    def ray_grid(self) -> Array:
        """The ray of every pixel, (height, width, 2)."""
        return self.rays(np.stack(np.meshgrid(np.arange(self.width), np.arange(self.height)), -1))

    def resized(self, width: int, height: int) -> Pinhole:
        """The same field of view on another grid."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Pinhole(width, height, self.fx * sx, self.fy * sy, cx, cy)

    def cropped(self, left: int, top: int, width: int, height: int) -> Pinhole:
        """A window of this camera's pixels."""
        return Pinhole(width, height, self.fx, self.fy, self.cx - left, self.cy - top)
