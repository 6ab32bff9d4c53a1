"""Clouds that keep the sensor's rows and columns, put on an ideal grid."""

from __future__ import annotations

import cv2
import numpy as np

from depot_core import lattice
from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole
from depot_core.resampling import NearestPixels, ideal_rays, rays_of_returns

_COARSE_CELLS = 64
_MAX_MISS_CELLS = 3.0
_ROUNDING = 0.0005
"""Metres. Many cameras send whole millimetres."""


def own_pinhole(
    rays: Array, depths: Array, pixels: Array, width: int, height: int
) -> Pinhole | None:
    """The camera that sees the sampled rays (2, count) in their pixels, if it has no distortion."""
    (x_step, x_first), (y_step, y_first) = (np.polyfit(*pair, 1) for pair in zip(pixels, rays))
    if min(x_step, y_step) < 1e-6:
        return None
    values = (1 / x_step, 1 / y_step, -x_first / x_step, -y_first / y_step)
    camera = Pinhole(width, height, *map(float, values))
    beyond_rounding = pixel_misses(rays, pixels, camera) - _ROUNDING * camera.fx / depths
    return camera if np.percentile(beyond_rounding, 99.5) < 0.4 else None


def pixel_misses(rays: Array, pixels: Array, camera: Pinhole) -> Array:
    """How far, in pixels, each sampled ray is from that of its pixel."""
    misses: Array = np.abs((rays - camera.rays(pixels.T).T) * [[camera.fx], [camera.fy]])
    return misses


def frame_on_own_grid(x: Array, y: Array, depth: Array, camera: Pinhole) -> DepthFrame:
    """The frame for points that lie near the camera's rays but not exactly on them."""
    return DepthFrame(depth, camera, _exact_rays(x, y, depth, camera))


def undistorted_frame(
    x: Array, y: Array, depth: Array, rays: Array, pixels: Array
) -> DepthFrame | None:
    """The frame through a lens fitted to the sampled rays and pixels. None if no lens fits."""
    terms = _lens_terms(*rays)
    lens = np.linalg.lstsq(terms, pixels.T, rcond=1e-6)[0]
    if np.percentile(np.abs(terms @ lens - pixels.T), 95) > 1:
        return None
    pixels_per_ray = np.linalg.lstsq(terms[:, :3], pixels.T, rcond=None)[0][1:]
    focal_lengths = np.hypot(*pixels_per_ray.T)
    camera = lattice.grid_around(_outermost_rays(x, y, depth, rays), focal_lengths, (0.0, 0.0))
    height, width = depth.shape
    nearest = NearestPixels(_source_positions(lens, camera), width, height)
    x, y, depth = (nearest.take(plane) for plane in (x, y, depth))
    return DepthFrame(depth, camera, _exact_rays(x, y, depth, camera), nearest.source_pixels)


def _lens_terms(x: Array, y: Array) -> Array:
    """Terms of a lens that is linear in its unknowns: affine, tangential, then radial."""
    angle_squared = np.square(np.arctan(np.hypot(x, y)))
    radial = [axis * angle_squared**power for power in (1, 2, 3) for axis in (x, y)]
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y, *radial], axis=-1)


def _source_positions(lens: Array, camera: Pinhole) -> Array:
    """The lens is smooth, so it is evaluated on a coarse grid that overhangs the camera's."""
    step = max(1, max(camera.width, camera.height) // _COARSE_CELLS)
    columns, rows = camera.width // step + 3, camera.height // step + 3
    overhanging = camera.cropped(-step, -step, columns * step, rows * step)
    coarse = _lens_terms(*np.moveaxis(overhanging.resized(columns, rows).ray_grid(), -1, 0)) @ lens
    fine = cv2.resize(coarse.astype(np.float32), (overhanging.width, overhanging.height))
    return fine[step : step + camera.height, step : step + camera.width]


def _outermost_rays(x: Array, y: Array, depth: Array, sampled_rays: Array) -> Array:
    """The corners of a box around all returns that are not far outside the sampled ones."""
    corners = []
    for plane, sampled in zip((x, y), sampled_rays):
        reach = 0.1 * np.ptp(sampled)
        with np.errstate(all="ignore"):
            ratio = plane / depth
        in_view = cv2.inRange(ratio, sampled.min() - reach, sampled.max() + reach)
        corners.append(cv2.minMaxLoc(ratio, in_view)[:2])
    return np.array(corners)


def _exact_rays(x: Array, y: Array, depth: Array, camera: Pinhole) -> Array:
    """Each cell's ray. Empties, in `depth`, the cells whose point is nowhere near their ray."""
    ideal = ideal_rays(camera)
    with np.errstate(all="ignore"):
        exact = cv2.merge([x / depth, y / depth])
    tolerance = (_MAX_MISS_CELLS / camera.fx, _MAX_MISS_CELLS / camera.fy)
    misses = cv2.absdiff(exact, ideal)
    cv2.patchNaNs(misses, 1e6)
    depth *= cv2.inRange(misses, np.zeros(2), np.array(tolerance)) > 0
    return rays_of_returns(depth, exact, ideal)
