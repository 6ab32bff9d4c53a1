"""Colour and grey image messages as 8-bit BGR or grey, whatever the camera's encoding."""

from __future__ import annotations

import re
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import FrameError
from depot_core.limits import PICTURE_LIMIT, check_image_size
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
    "mono": (1, None),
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
_SENSOR_BITS = (8, 10, 12, 14, 16)
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_JPEG_SEGMENT = re.compile(rb"\xff+([^\xff])(..)", re.DOTALL)
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SIZE = struct.Struct(">xHH")


def colour_pixels(message: Any) -> Array:
    """An Image or a CompressedImage as `plain_pixels`. They may be a view of the message."""
    if not hasattr(message, "encoding"):
        return plain_pixels(*_decompress(message))
    if message.encoding not in _ENCODINGS:
        raise FrameError(
            f"the image's encoding is '{message.encoding}', which names no colours; expected "
            "rgb8, bgr8, rgba8, bgra8, mono8, a Bayer mosaic, one of those in 16 bits, or YUV 4:2:2"
        )
    encoding = _ENCODINGS[message.encoding]
    if encoding.channels == 2 and message.width % 2:
        raise FrameError(f"YUV 4:2:2 needs an even width, not {message.width}")
    values = image_values(message, encoding.type_code, encoding.channels, PICTURE_LIMIT)
    return plain_pixels(values, encoding.to_bgr)


def plain_pixels(values: Array, to_bgr: int | None = None) -> Array:
    """8- or 16-bit values as uint8: (height, width) if they are all grey, and else BGR."""
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    # OpenCV ignores byte order, and a message's rows may be padded or unaligned.
    pixels: Array = np.require(values, values.dtype.newbyteorder("="), ["C", "A"])
    if to_bgr is not None:
        pixels = cv2.cvtColor(pixels, to_bgr)
    if pixels.dtype != np.uint8:
        # Nothing says how many of the 16 bits a sensor fills, but its brightest pixel shows it.
        brightest = int(pixels.max())
        white = next(2**bits - 1 for bits in _SENSOR_BITS if brightest < 2**bits)
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / white)
    return pixels if pixels.ndim == 2 else _grey_if_colourless(pixels)


def _grey_if_colourless(pixels: Array) -> Array:
    # The sparse look spares a colour picture the full one.
    if np.ptp(pixels[::16, ::16], axis=2).any():
        return pixels
    blue, green, red = cv2.split(pixels)
    return blue if np.array_equal(blue, green) and np.array_equal(blue, red) else pixels


def _decompress(message: Any) -> tuple[Array, int | None]:
    """The format is as in `rgb8; jpeg compressed bgr8`: the camera's encoding, then the stored."""
    content = bytes(message.data)
    if content.startswith(PNG_SIGNATURE):
        values = decode_png(content, PICTURE_LIMIT)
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
    check_image_size(width, height, PICTURE_LIMIT)
    pixels: Array | None = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise FrameError("the JPEG is corrupt")
    return pixels


def as_grey(pixels: Array) -> Array:
    """One channel, from grey or BGR pixels."""
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
