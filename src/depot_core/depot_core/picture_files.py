"""Picture and video files as ImageFrames. Errors begin with the path."""

from __future__ import annotations

import contextlib
import warnings
from pathlib import Path
from typing import Iterator

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.colour import plain_pixels
from depot_core.errors import FrameError
from depot_core.files import naming_input
from depot_core.frame import ImageFrame
from depot_core.image_input import calibrated
from depot_core.limits import PICTURE_LIMIT, check_file_size, check_image_size

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
# A container's length is only an estimate, and may be that of its sound.
_LEAST_SHARE_PLAYED = 0.9


def frame_from_picture(path: str | Path, calibration: Calibration | None = None) -> ImageFrame:
    """The picture as a viewer shows it. Its content says what format it has, not its name."""
    with naming_input(path):
        check_file_size(Path(path).stat().st_size)
        with Path(path).open("rb") as stream, _naming_damage():
            picture = Image.open(stream, formats=_FORMATS)
            check_image_size(*picture.size, PICTURE_LIMIT)
            upright = ImageOps.exif_transpose(picture)
            del picture  # It may take 200 MB.
            pixels = _pixels(upright)
        return calibrated(ImageFrame(pixels), calibration)


def frames_from_video(
    path: str | Path, calibration: Calibration | None = None
) -> Iterator[ImageFrame]:
    """One at a time, stamped with the seconds from its start. Damage is raised when it is met."""
    with naming_input(path), _opened_video(Path(path)) as video:
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_image_size(int(width), int(height), PICTURE_LIMIT)
        declared, rate = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
        count, stamp = 0, 0.0
        while (pixels := video.read()[1]) is not None:
            count, stamp = count + 1, video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield calibrated(ImageFrame(plain_pixels(pixels), stamp=round(stamp, 6)), calibration)
        if not count or max(count, stamp * rate + 1) < _LEAST_SHARE_PLAYED * declared:
            raise FrameError(f"the video is corrupt or cut short after {count} frames")


@contextlib.contextmanager
def _opened_video(path: Path) -> Iterator[cv2.VideoCapture]:
    if not path.stat().st_size:
        raise FrameError("the file is empty")
    with path.open("rb") as stream:
        # FFmpeg would take some names for addresses, and OpenCV only those that are valid text.
        video = cv2.VideoCapture(f"/dev/fd/{stream.fileno()}", cv2.CAP_FFMPEG)
        try:
            if not video.isOpened():
                raise FrameError("the video is corrupt or cut short, or its codec is not known")
            yield video
        finally:
            video.release()


@contextlib.contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About metadata, and sizes that are refused anyway.
            yield
    except FrameError:
        raise
    except Image.DecompressionBombError:
        raise FrameError(f"the image is far too large; the limit is {PICTURE_LIMIT}") from None
    except UnidentifiedImageError:
        raise FrameError(
            "expected a JPEG, PNG, BMP, TIFF or WebP picture, or a video whose name ends in "
            f"{', '.join(VIDEO_SUFFIXES)}"
        ) from None
    except Exception as error:  # Pillow passes on whatever its parsers raise.
        raise FrameError(f"the picture is corrupt or cut short: {error}") from error


def _pixels(picture: Image.Image) -> Array:
    if picture.mode[0] in "IF":
        values = np.asarray(picture)
        if picture.mode == "F" or not 0 <= values.min() <= values.max() <= 65535:
            raise FrameError("expected pixels of 8 or 16 bits, not floats or larger numbers")
        return plain_pixels(values.astype(np.uint16))
    if picture.mode in ("RGBA", "LA", "PA") or "transparency" in picture.info:
        picture = _on_paper(picture.convert("RGBA"))
    if picture.mode == "L":
        return plain_pixels(np.asarray(picture))
    colours = picture if picture.mode == "RGB" else picture.convert("RGB")
    return plain_pixels(np.asarray(colours), cv2.COLOR_RGB2BGR)


def _on_paper(picture: Image.Image) -> Image.Image:
    """What is transparent is white. An alpha of nothing but zeros is only padding."""
    alpha = picture.getchannel("A")
    paper = Image.new("RGB", picture.size, "white")
    paper.paste(picture, mask=alpha if alpha.getbbox() else None)
    return paper
