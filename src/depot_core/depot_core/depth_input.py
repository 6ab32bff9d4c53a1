"""Every way for depth to come in. Each ends in a DepthFrame, a FrameError or a CalibrationError."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from depot_core import messages
from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.cloud import frame_from_coordinates
from depot_core.depth_files import holds_points, read_depth_file
from depot_core.depth_units import check_numbers, metres_per_unit, to_depth
from depot_core.errors import CalibrationError, FrameError
from depot_core.files import naming_input
from depot_core.frame import DepthFrame
from depot_core.image_grid import image_grid
from depot_core.limits import check_image_size
from depot_core.settings import DepthSettings


def frame_from_image(
    message: Any, calibration: Calibration | None, settings: DepthSettings
) -> DepthFrame:
    """From a sensor_msgs/Image or CompressedImage."""
    frame = frame_from_array(messages.depth_pixels(message), calibration, settings)
    return _stamped(frame, message.header)


def frame_from_cloud(
    message: Any, settings: DepthSettings, calibration: Calibration | None = None
) -> DepthFrame:
    """From a sensor_msgs/PointCloud2. A calibration gives an unorganized cloud its full view."""
    frame = frame_from_coordinates(messages.cloud_coordinates(message), settings, calibration)
    return _stamped(frame, message.header)


def frame_from_array(
    array: Array, calibration: Calibration | None, settings: DepthSettings
) -> DepthFrame:
    """From a depth image (height, width). The array is not changed or kept."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2:
        raise FrameError(f"expected depth with one channel, not an array of shape {array.shape}")
    height, width = array.shape
    check_image_size(width, height)
    check_numbers(array)
    if calibration is None:
        raise CalibrationError("a depth image needs the camera's calibration, and there is none")
    if settings.depth_is_rectified:
        calibration = calibration.rectified()
    grid = image_grid(calibration, width, height)
    depth = to_depth(array, metres_per_unit(array, settings.depth_unit))
    return grid.frame(depth, settings.depth_is_range)


def frame_from_points(
    points: Array, settings: DepthSettings, calibration: Calibration | None = None
) -> DepthFrame:
    """From points (count, 3) or (height, width, 3). A fourth value per point is ignored."""
    if points.ndim > 3 or not holds_points(points):
        raise FrameError(f"expected points of shape (N, 3) or (H, W, 3), not {points.shape}")
    check_numbers(points)
    coordinates = [np.atleast_2d(points[..., axis]) for axis in range(3)]
    return frame_from_coordinates(coordinates, settings, calibration)


def frame_from_file(
    path: str | Path, calibration: Calibration | None, settings: DepthSettings
) -> DepthFrame:
    """From a PNG, NPY or PCD file. Errors begin with the path."""
    with naming_input(path):
        array = read_depth_file(Path(path))
        if holds_points(array):
            return frame_from_points(array, settings, calibration)
        return frame_from_array(array, calibration, settings)


def _stamped(frame: DepthFrame, header: Any) -> DepthFrame:
    stamp = messages.stamp_seconds(header.stamp)
    return dataclasses.replace(frame, stamp=stamp, frame_id=header.frame_id)
