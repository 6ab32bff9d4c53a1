"""A colour or monochrome camera's message as an ImageFrame. A calibration is optional."""

from __future__ import annotations

import dataclasses
from typing import Any, Callable

from depot_core.calibration import Calibration
from depot_core.colour import colour_pixels
from depot_core.errors import CalibrationError, NoCalibrationError
from depot_core.frame import ImageFrame
from depot_core.messages import stamp_seconds
from depot_core.placement import Place, Placement


def frame_from_image(message: Any, calibration: Calibration | None = None) -> ImageFrame:
    """From a sensor_msgs/Image or CompressedImage. The pixels may be a view of the message."""
    header = message.header
    frame = ImageFrame(colour_pixels(message), None, stamp_seconds(header.stamp), header.frame_id)
    return calibrated(frame, calibration)


def calibrated(frame: ImageFrame, calibration: Calibration | None) -> ImageFrame:
    """Raises CalibrationError if the calibration was made for pictures of another shape."""
    if calibration is not None:
        calibration.camera_for(*frame.pixels.shape[1::-1])
    return dataclasses.replace(frame, calibration=calibration)


def placed_image(
    message: Any, calibration: Callable[[], Calibration], _settings: Any, place: Place
) -> tuple[ImageFrame, Placement]:
    """The frame and where it was taken, as `placed_depth` gives them.

    Reading needs no calibration, so a bad one is left out with a warning. `calibration` must
    raise NoCalibrationError, which is no fault, if the camera has sent none.
    """
    frame, placement = frame_from_image(message), place(message.header, None)
    try:
        return calibrated(frame, calibration()), placement
    except NoCalibrationError:
        return frame, placement
    except CalibrationError as cause:
        warnings = (*placement.warnings, f"the calibration is not used: {cause}")
        return frame, dataclasses.replace(placement, warnings=warnings)
