"""A camera's calibration, from a CameraInfo message or a ROS calibration file."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from depot_core.errors import CalibrationError, NoCalibrationError
from depot_core.files import read_yaml
from depot_core.pinhole import Pinhole

FISHEYE_MODELS = ("equidistant", "fisheye")
_POLYNOMIAL_MODELS = ("plumb_bob", "rational_polynomial", "radtan", "")
_MAX_FISHEYE_COEFFICIENTS = 4
_MAX_POLYNOMIAL_COEFFICIENTS = 14
_FIELD_OF_VIEW_DEG = (2.0, 170.0)


@dataclass(frozen=True)
class Calibration:
    """Intrinsics at the calibrated size, and the part of that picture which the camera sends.

    Construction raises CalibrationError for values that no camera has.
    """

    camera: Pinhole
    distortion_model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()
    rectified_camera: Pinhole | None = None
    """From the projection matrix, if it is filled in."""
    binning: tuple[int, int] = (1, 1)
    roi: tuple[int, int, int, int] | None = None
    """Left, top, width and height before binning. None for the whole picture."""

    def __post_init__(self) -> None:
        _check_camera(self.camera)
        self._check_distortion()
        if self.roi is not None:
            left, top, width, height = self.roi
            if left + width > self.camera.width or top + height > self.camera.height:
                raise CalibrationError(
                    f"the region of interest ({width}x{height} at {left}, {top}) reaches outside "
                    f"the calibrated {self.camera.width}x{self.camera.height} picture"
                )

    @classmethod
    def from_camera_info(cls, message: Any) -> Calibration:
        """From a sensor_msgs/CameraInfo, whose matrices ROS 1 names in capitals."""
        k, d, p = (getattr(message, name) for name in ("kdp" if hasattr(message, "k") else "KDP"))
        roi = message.roi
        return cls._from_matrices(
            (message.width, message.height),
            (k, d, p),
            message.distortion_model,
            (message.binning_x, message.binning_y),
            (roi.x_offset, roi.y_offset, roi.width, roi.height),
        )

    @classmethod
    def from_yaml(cls, path: str | Path) -> Calibration:
        """From a file as ROS's camera_calibration writes it."""
        content: Any = read_yaml(path, CalibrationError)
        if not isinstance(content, dict):
            raise CalibrationError(f"{path} is not a ROS calibration file")
        try:
            k = _matrix_data(content["camera_matrix"])
            d = _matrix_data(content.get("distortion_coefficients", ()))
            p = _matrix_data(content.get("projection_matrix", ()))
            roi = content.get("roi") or {}
            return cls._from_matrices(
                (content["image_width"], content["image_height"]),
                (k, d, p),
                str(content.get("distortion_model") or ""),
                (content.get("binning_x", 0), content.get("binning_y", 0)),
                [roi.get(key, 0) for key in ("x_offset", "y_offset", "width", "height")],
            )
        except KeyError as error:
            raise CalibrationError(f"{path}: the calibration has no {error}") from None
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            raise CalibrationError(f"{path}: expected numbers ({error})") from None
        except CalibrationError as error:
            raise CalibrationError(f"{path}: {error}") from None

    @classmethod
    def _from_matrices(
        cls,
        size: Sequence[int],
        matrices: Sequence[Sequence[float]],
        distortion_model: str,
        binning: Sequence[int],
        roi: Sequence[int],
    ) -> Calibration:
        width, height = map(int, size)
        k, d, p = (tuple(map(float, matrix)) for matrix in matrices)
        if len(k) != 9 or len(p) not in (0, 12):
            raise CalibrationError(
                f"the camera and projection matrices need 9 and 12 numbers, not {len(k)} and "
                f"{len(p)}"
            )
        left, top, roi_width, roi_height = map(int, roi)
        is_cropped = roi_width > 0 and roi_height > 0 and tuple(roi) != (0, 0, width, height)
        has_projection = any(p) and all(map(math.isfinite, p))
        return cls(
            Pinhole(width, height, k[0], k[4], k[2], k[5]),
            distortion_model,
            d if any(d) else (),
            Pinhole(width, height, p[0], p[5], p[2], p[6]) if has_projection else None,
            (max(int(binning[0]), 1), max(int(binning[1]), 1)),
            (left, top, roi_width, roi_height) if is_cropped else None,
        )

    @property
    def is_distorted(self) -> bool:
        """A fisheye lens bends straight lines even when its coefficients are all zero."""
        return any(self.distortion) or self.distortion_model in FISHEYE_MODELS

    def rectified(self) -> Calibration:
        """The calibration of this camera's images once their distortion is removed."""
        if self.rectified_camera is None:
            raise CalibrationError("rectified images need the projection matrix, which is not set")
        if self.roi is not None and self.is_distorted:
            raise CalibrationError(
                "a rectified image with a region of interest is not supported; use the raw image"
            )
        return Calibration(self.rectified_camera, binning=self.binning, roi=self.roi)

    def sent_camera(self) -> Pinhole:
        """The intrinsics after the region of interest and binning."""
        left, top, width, height = self.roi or (0, 0, self.camera.width, self.camera.height)
        across, down = self.binning
        columns, rows = max(width // across, 1), max(height // down, 1)
        return self.camera.cropped(left, top, columns * across, rows * down).resized(columns, rows)

    def camera_for(self, width: int, height: int) -> Pinhole:
        """The intrinsics for an image of this size, which may be a scaled copy but not a crop."""
        sent = self.sent_camera()
        if (width, height) == (sent.width, sent.height):
            return sent
        # Scaling rounds the smaller picture's sides by less than a pixel.
        if abs(width * sent.height - height * sent.width) >= max(width, sent.width):
            raise CalibrationError(
                f"the calibration is for {sent.width}x{sent.height} images, "
                f"and this {width}x{height} one has another shape"
            )
        return sent.resized(width, height)

    def _check_distortion(self) -> None:
        if not all(map(math.isfinite, self.distortion)):
            raise CalibrationError(f"the distortion {self.distortion} is not finite")
        is_fisheye = self.distortion_model in FISHEYE_MODELS
        if self.is_distorted and not is_fisheye and self.distortion_model not in _POLYNOMIAL_MODELS:
            raise CalibrationError(
                f"unknown distortion model '{self.distortion_model}'; "
                "expected plumb_bob, rational_polynomial or equidistant"
            )
        most = _MAX_FISHEYE_COEFFICIENTS if is_fisheye else _MAX_POLYNOMIAL_COEFFICIENTS
        if any(self.distortion[most:]):
            raise CalibrationError(
                f"the '{self.distortion_model}' model takes at most {most} coefficients, "
                f"not {len(self.distortion)}"
            )


def _matrix_data(matrix: Any) -> Any:
    return matrix["data"] if isinstance(matrix, dict) else matrix


def _check_camera(camera: Pinhole) -> None:
    values = f"fx={camera.fx:g}, fy={camera.fy:g}, cx={camera.cx:g}, cy={camera.cy:g}"
    size = f"{camera.width}x{camera.height}"
    is_finite = all(map(math.isfinite, (camera.fx, camera.fy, camera.cx, camera.cy)))
    if not is_finite or min(camera.fx, camera.fy, camera.width, camera.height) <= 0:
        # A matrix of zeros is how a driver says that it was never calibrated.
        fault = NoCalibrationError if camera.fx == 0 else CalibrationError
        raise fault(f"the camera is not calibrated: {size}, {values}")
    if 0 <= camera.cx <= 1 and 0 <= camera.cy <= 1:
        raise CalibrationError(f"the principal point must be in pixels, not fractions: {values}")
    narrowest, widest = _FIELD_OF_VIEW_DEG
    for side, focal_length in ((camera.width, camera.fx), (camera.height, camera.fy)):
        if not narrowest <= 2 * math.degrees(math.atan2(side / 2, focal_length)) <= widest:
            raise CalibrationError(
                f"the focal length must be in pixels of a {size} image: {values}"
            )
    across, down = (camera.cx + 0.5) / camera.width, (camera.cy + 0.5) / camera.height
    # A crop moves the principal point any way; a matrix for another size moves it diagonally.
    is_diagonal = abs(across - down) < 0.15 * across and abs(across + down - 1) > 0.3
    if is_diagonal or max(abs(across - 0.5), abs(down - 0.5)) > 1.5:
        raise CalibrationError(
            f"the principal point does not suit a {size} image ({values}); the matrix was made "
            "for another size, or a crop is missing from the region of interest"
        )
