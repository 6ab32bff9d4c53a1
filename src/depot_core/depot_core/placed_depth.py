"""A camera's message as a depth frame that knows where it was taken."""

from __future__ import annotations

import dataclasses
from typing import Any, Callable

from depot_core.calibration import Calibration
from depot_core.depth_input import frame_from_cloud, frame_from_image
from depot_core.errors import CalibrationError
from depot_core.frame import DepthFrame
from depot_core.placement import Place, Placement
from depot_core.settings import DepthSettings


def placed_depth(
    message: Any, calibration: Callable[[], Calibration], settings: DepthSettings, place: Place
) -> tuple[DepthFrame, Placement]:
    """From an image or a cloud. `calibration` raises CalibrationError if there is no good one."""
    if hasattr(message, "point_step"):
        try:
            usable = calibration()
        except CalibrationError:
            usable = None  # A cloud carries its own geometry.
        frame = frame_from_cloud(message, settings, usable)
    else:
        frame = frame_from_image(message, calibration(), settings)
    placement = place(message.header, frame.optical_to_source)
    return dataclasses.replace(frame, up=placement.up), placement
