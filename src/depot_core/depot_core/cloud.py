"""Point clouds as depth frames: their unit, their axes, and which way onto a grid suits them."""

from __future__ import annotations

import dataclasses
import math
from typing import Sequence

import numpy as np

from depot_core import lattice, organized_cloud
from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.depth_units import metres_per_unit, to_depth, to_metres
from depot_core.errors import FrameError
from depot_core.frame import DepthFrame
from depot_core.limits import DEPTH_LIMIT, check_point_count
from depot_core.scattered_cloud import frame_from_rays
from depot_core.settings import DepthSettings

OPTICAL_TO_X_FORWARD = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
OPTICAL_TO_X_FORWARD.setflags(write=False)

_MAX_RAY = math.tan(math.radians(75))
_MIN_POINTS_TO_JUDGE = 32


def frame_from_coordinates(
    coordinates: Sequence[Array], settings: DepthSettings, calibration: Calibration | None
) -> DepthFrame:
    """The frame for a cloud's x, y and z, each (height, width) in the cloud's unit and axes."""
    x, y, z = coordinates
    check_point_count(z.size)
    sample = _sample_points(x, y, z)
    unit = metres_per_unit(np.abs(sample).max(axis=0), settings.depth_unit)
    is_x_forward = _is_x_forward(to_metres(sample, unit), settings.cloud_axes)
    # Right and down are scaled on first use, and a pinhole cloud never needs them whole.
    cloud = _OpticalCloud(y, z, x, -unit) if is_x_forward else _OpticalCloud(x, y, z, unit)
    is_organized = min(z.shape) > 1 and max(z.shape) <= DEPTH_LIMIT.side
    frame = cloud.organized_frame() if is_organized else None
    if frame is None:
        has_pinhole = calibration is not None and not calibration.is_distorted
        known_camera = calibration.sent_camera() if calibration and has_pinhole else None
        frame = frame_from_rays(*cloud.returns(), known_camera)
    if is_x_forward:
        return dataclasses.replace(frame, optical_to_source=OPTICAL_TO_X_FORWARD)
    return frame


def _sample_points(x: Array, y: Array, z: Array) -> Array:
    """Some of the points (3, count) that are finite and not at the origin."""
    for indices in (lattice.sample_indices(z.size), np.arange(z.size)):
        where = np.divmod(indices, max(z.shape[1], 1))
        points = np.stack([x[where], y[where], z[where]])
        points = points[:, np.isfinite(points).all(axis=0) & points.any(axis=0)]
        if points.shape[1] >= _MIN_POINTS_TO_JUDGE:
            break
    return points


def _is_x_forward(points: Array, cloud_axes: str) -> bool:
    points = points[:, np.abs(points).max(axis=0) >= lattice.MIN_FIT_DEPTH]
    if points.size == 0:
        return cloud_axes == "x-forward"
    if cloud_axes == "auto":
        is_x_forward = bool(np.median(points[0]) > np.median(points[2]))
    else:
        is_x_forward = cloud_axes == "x-forward"
    ahead = points[0 if is_x_forward else 2]
    share_ahead = np.mean(np.abs(points).max(axis=0) / _MAX_RAY <= ahead)
    if share_ahead < 0.9 and points.shape[1] >= _MIN_POINTS_TO_JUDGE:
        axis = "+x" if is_x_forward else "+z"
        raise FrameError(
            f"only {share_ahead:.0%} of the cloud lies ahead along {axis}; "
            f"expected points in the camera's own frame (cloud_axes is '{cloud_axes}')"
        )
    return is_x_forward


class _OpticalCloud:
    """A cloud in the optical frame. `side_unit` is negative where its axes point left and up."""

    def __init__(self, right: Array, down: Array, ahead: Array, side_unit: float) -> None:
        self._sides = (right, down)
        self._side_unit = side_unit
        self._depth = to_depth(ahead, abs(side_unit)) if ahead.size else to_metres(ahead, 1.0)

    def returns(self) -> tuple[Array, Array]:
        """The rays (2, count) and depths of all usable points."""
        depths = self._depth.reshape(-1)
        sides = [to_metres(side, self._side_unit).reshape(-1) for side in self._sides]
        rays, usable = _rays(sides, depths)
        return rays.compress(usable, axis=1), depths[usable]

    def organized_frame(self) -> DepthFrame | None:
        """None if the rows and columns are not those of a camera."""
        height, width = self._depth.shape
        rays, depths, pixels = self._sample_returns()
        if pixels.shape[1] < _MIN_POINTS_TO_JUDGE or np.ptp(pixels, axis=1).min() < 2:
            return None
        camera = organized_cloud.own_pinhole(rays, depths, pixels, width, height)
        if (
            camera
            and organized_cloud.pixel_misses(rays, pixels, camera).max() < lattice.EXACT_CELLS
        ):
            return DepthFrame(self._depth, camera)
        x, y = (to_metres(side, self._side_unit) for side in self._sides)
        if camera:
            return organized_cloud.frame_on_own_grid(x, y, self._depth, camera)
        depth = self._depth * (self._depth >= lattice.MIN_FIT_DEPTH)
        return organized_cloud.undistorted_frame(x, y, depth, rays, pixels)

    def _sample_returns(self) -> tuple[Array, Array, Array]:
        """The rays (2, count), depths and pixels (2, count) of some usable points."""
        returns = np.flatnonzero(self._depth >= lattice.MIN_FIT_DEPTH)
        where = np.divmod(returns[lattice.sample_indices(returns.size)], self._depth.shape[1])
        sides = [to_metres(side[where], self._side_unit) for side in self._sides]
        depths, pixels = self._depth[where], np.array(where[::-1], float)
        rays, usable = _rays(sides, depths)
        return rays[:, usable].astype(float), depths[usable], pixels[:, usable]


def _rays(sides: Sequence[Array], depths: Array) -> tuple[Array, Array]:
    """The points' rays (2, count), and which of them can be used."""
    with np.errstate(all="ignore"):
        rays = np.stack(sides) / depths
        in_view = (np.abs(rays[0]) <= _MAX_RAY) & (np.abs(rays[1]) <= _MAX_RAY)
    return rays, in_view & (depths > 0)
