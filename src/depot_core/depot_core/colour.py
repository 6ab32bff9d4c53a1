"""Colour and grey image messages as 8-bit BGR, whatever the camera's encoding."""

from __future__ import annotations

import re
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import FrameError
from depot_core.limits import check_image_size
from depot_core.messages import PNG_SIGNATURE, decode_png, image_values


class _Encoding(NamedTuple):
    type_code: str
    channels: int
    to_bgr: int | None


_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # ROS names a mosaic by its first row, and OpenCV by its second, from the second pixel.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_ENCODINGS = {
    **{
        f"{name}{bits}": _Encoding(f"u{bits // 8}", *layout)
        for name, layout in _LAYOUTS.items()
        for bits in (8, 16)
    },
    **dict.fromkeys(("yuv422", "uyvy"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    "8UC1": _Encoding("u1", *_LAYOUTS["mono"]),
}
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_JPEG_SEGMENT = re.compile(rb"\xff+([^\xff])(..)", re.DOTALL)
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SIZE = struct.Struct(">xHH")


def colour_pixels(message: Any) -> Array:
    """A new uint8 (height, width, 3) BGR array from an Image or a CompressedImage."""
    if not hasattr(message, "encoding"):
        return _to_bgr(*_decompress(message))
    if message.encoding not in _ENCODINGS:
        raise FrameError(
            f"the image's encoding is '{message.encoding}', which names no colours; expected "
            "rgb8, bgr8, rgba8, bgra8, mono8, a Bayer mosaic, one of those in 16 bits, or YUV 4:2:2"
        )
    encoding = _ENCODINGS[message.encoding]
    if encoding.channels == 2 and message.width % 2:
        raise FrameError(f"YUV 4:2:2 needs an even width, not {message.width}")
    return _to_bgr(image_values(message, encoding.type_code, encoding.channels), encoding.to_bgr)


def _to_bgr(values: Array, conversion: int | None) -> Array:
    # OpenCV ignores byte order, and a view of the message would be read-only or unaligned.
    pixels: Array = values.astype(values.dtype.newbyteorder("="), order="C")
    if conversion is not None:
        pixels = cv2.cvtColor(pixels, conversion)
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=255 / 65535)


def _decompress(message: Any) -> tuple[Array, int | None]:
    """The format is as in `rgb8; jpeg compressed bgr8`: the camera's encoding, then the stored."""
    content = bytes(message.data)
    if content.startswith(PNG_SIGNATURE):
        values = decode_png(content)
    elif content.startswith(_JPEG_START):
        values = _decode_jpeg(content)
    else:
        raise FrameError(f"expected a JPEG or a PNG, and this '{message.format}' image is neither")
    original, _, stored = message.format.partition(";")
    if values.ndim == 2:
        # image_transport stores a mosaic as a grey picture.
        layout = original.rstrip("816 ")
        is_mosaic = layout.startswith("bayer") and layout in _LAYOUTS
        return values, _LAYOUTS[layout if is_mosaic else "mono"][1]
    return values[..., :3], _LAYOUTS["rgb" if "compressed rgb" in stored else "bgr"][1]


def _decode_jpeg(content: bytes) -> Array:
    position = len(_JPEG_START)
    while segment := _JPEG_SEGMENT.match(content, position):
        if segment[1][0] in _JPEG_FRAME_MARKERS:
            break
        position = segment.start(2) + int.from_bytes(segment[2], "big")
    # Some releases of OpenCV fill the rest of a JPEG that was cut short with grey.
    if segment is None or content.rfind(_JPEG_END) < segment.end() + _JPEG_SIZE.size:
        raise FrameError("the JPEG is corrupt or cut short")
    height, width = _JPEG_SIZE.unpack_from(content, segment.end())
    check_image_size(width, height)
    pixels: Array | None = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise FrameError("the JPEG is corrupt")
    return pixels
