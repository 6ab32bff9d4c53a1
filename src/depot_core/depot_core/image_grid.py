"""Depth images on an ideal grid. All that depends only on the calibration is worked out once."""

from __future__ import annotations

import functools
import math

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.calibration import FISHEYE_MODELS, Calibration
from depot_core.errors import CalibrationError
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole
from depot_core.resampling import NearestPixels, ideal_rays, rays_of_returns

# A pinhole grid grows without bound towards a fisheye's rim, so the rim is cut off.
_MAX_GROWTH = 1.5
_SURVEY_CELLS = 256


class ImageGrid:
    """Turns the depth images of one camera into frames."""

    def __init__(self, calibration: Calibration, width: int, height: int) -> None:
        self._camera = calibration.camera_for(width, height)
        self._nearest: NearestPixels | None = None
        if calibration.is_distorted:
            self._undistort(_Lens(calibration, self._camera))

    def frame(self, depth: Array, is_range: bool) -> DepthFrame:
        """The frame for an image in metres, which holds z or else the range along each ray."""
        if self._nearest is not None:
            depth = self._nearest.take(depth)
        if is_range:
            depth = depth * self._z_per_range
        if self._nearest is None:
            return DepthFrame(depth, self._camera)
        rays = rays_of_returns(depth, self._exact_rays, self._ideal_rays)
        return DepthFrame(depth, self._camera, rays, self._nearest.source_pixels)

    @functools.cached_property
    def _z_per_range(self) -> Array:
        rays = ideal_rays(self._camera) if self._nearest is None else self._exact_rays
        ratio: Array = 1 / np.sqrt(1 + np.square(rays).sum(axis=-1))
        return ratio

    def _undistort(self, lens: _Lens) -> None:
        self._camera = lens.covering_grid()
        positions = lens.source_positions(self._camera)
        self._nearest = NearestPixels(positions, lens.camera.width, lens.camera.height)
        self._nearest.source_pixels.setflags(write=False)  # Every frame shares it.
        unseen = ~lens.sees(self._camera, positions)
        self._nearest.exclude(unseen)
        # The nearest pixel is under a pixel away, so one Newton step lands on its own ray.
        miss_u, miss_v = np.moveaxis(self._nearest.source_pixels - positions, -1, 0)
        u_x, u_y, v_x, v_y = _jacobian(positions)
        determinant = np.where(unseen, np.inf, u_x * v_y - u_y * v_x)
        self._ideal_rays = ideal_rays(self._camera)
        self._exact_rays = self._ideal_rays.copy()
        self._exact_rays[..., 0] += (v_y * miss_u - u_y * miss_v) / determinant / self._camera.fx
        self._exact_rays[..., 1] += (u_x * miss_v - v_x * miss_u) / determinant / self._camera.fy


@functools.lru_cache(maxsize=4)
def image_grid(calibration: Calibration, width: int, height: int) -> ImageGrid:
    """The grid for images of this calibration and size."""
    return ImageGrid(calibration, width, height)


class _Lens:
    """Where a distorting camera sees the cells of an ideal one."""

    def __init__(self, calibration: Calibration, camera: Pinhole) -> None:
        self.camera = camera
        self._is_fisheye = calibration.distortion_model in FISHEYE_MODELS
        padded = np.concatenate([calibration.distortion, np.zeros(14)])
        self._coefficients = padded[: 4 if self._is_fisheye else 14]

    def source_positions(self, grid: Pinhole) -> Array:
        make_maps = (cv2.fisheye if self._is_fisheye else cv2).initUndistortRectifyMap
        size = (grid.width, grid.height)
        maps = make_maps(
            self.camera.matrix, self._coefficients, np.eye(3), grid.matrix, size, cv2.CV_32FC1
        )
        # The poles of a rational model must not overflow later arithmetic.
        positions: Array = np.nan_to_num(np.dstack(maps), nan=-1e6).clip(-1e6, 1e6)
        return positions

    def sees(self, grid: Pinhole, positions: Array) -> Array:
        """Which cells fall in the picture. A polynomial folds back into it far from the axis."""
        u_x, u_y, v_x, v_y = _jacobian(positions)
        is_folded = (u_x * v_y - u_y * v_x <= 0) | (u_x <= 0) | (v_y <= 0)
        radius_squared = np.square(ideal_rays(grid)).sum(axis=-1)
        before_fold = radius_squared < radius_squared[is_folded].min(initial=np.inf)
        size = np.array([self.camera.width, self.camera.height], np.float32)
        seen: Array = before_fold & ((positions > -0.5) & (positions < size - 0.5)).all(axis=-1)
        return seen

    def covering_grid(self) -> Pinhole:
        """An ideal camera of the same focal length whose picture holds this one's view."""
        width, height = self.camera.width, self.camera.height
        extra_x, extra_y = (math.ceil(side * (_MAX_GROWTH - 1) / 2) for side in (width, height))
        widest = self.camera.cropped(-extra_x, -extra_y, width + 2 * extra_x, height + 2 * extra_y)
        survey = widest.resized(min(widest.width, _SURVEY_CELLS), min(widest.height, _SURVEY_CELLS))
        seen = self.sees(survey, self.source_positions(survey))
        left, top, columns, rows = cv2.boundingRect(seen.view(np.uint8))
        if columns < survey.width / 4 or rows < survey.height / 4:
            raise CalibrationError("the distortion coefficients fold most of the picture away")
        scale = np.array([widest.width / survey.width, widest.height / survey.height])
        first = np.floor((np.array([left, top]) - 0.5) * scale).astype(int).clip(0)
        end = np.ceil((np.array([left + columns, top + rows]) + 0.5) * scale).astype(int)
        size = np.minimum(end, (widest.width, widest.height)) - first
        return widest.cropped(*first.tolist(), *size.tolist())


def _jacobian(positions: Array) -> tuple[Array, Array, Array, Array]:
    """How source column u and row v change with the grid's column x and row y."""
    along_y, along_x = np.gradient(positions, axis=(0, 1), edge_order=2)
    return along_x[..., 0], along_y[..., 0], along_x[..., 1], along_y[..., 1]
