"""Moving a sensor's pixels onto an ideal camera's grid, with no interpolation."""

from __future__ import annotations

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole


class NearestPixels:
    """For each cell of a grid, the source pixel that lies nearest to it."""

    def __init__(self, positions: Array, width: int, height: int) -> None:
        """`positions` is float32 (rows, columns, 2): where each cell falls in the source."""
        self.source_pixels = np.rint(positions)
        # Cells beyond the sensor's view sit on its outer edge, so boxes end at the picture.
        for axis, size in enumerate((width, height)):
            coordinate = self.source_pixels[..., axis]
            np.clip(coordinate, -1, size, out=coordinate)
        self._indices = self.source_pixels.astype(np.int16)
        for axis, size in enumerate((width, height)):
            coordinate = self.source_pixels[..., axis]
            np.clip(coordinate, -0.5, size - 0.5, out=coordinate)

    def exclude(self, cells: Array) -> None:
        """Leave the cells of this mask empty."""
        self._indices[cells] = -1

    def take(self, image: Array) -> Array:
        """The source image on the grid, with 0 outside the sensor's view."""
        no_fractions = np.empty((0, 0), np.uint16)
        return cv2.remap(image, self._indices, no_fractions, cv2.INTER_NEAREST)


def ideal_rays(camera: Pinhole) -> Array:
    """`camera.ray_grid()` as float32, and quick enough to call for every frame."""
    rays = np.empty((camera.height, camera.width, 2), np.float32)
    rays[..., 0] = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
    rays[..., 1] = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)[:, None]
    return rays


def rays_of_returns(depth: Array, exact: Array, ideal: Array) -> Array:
    """The exact ray where there is a return and the ideal one elsewhere."""
    return cv2.copyTo(exact, (depth > 0).view(np.uint8), ideal.copy())
