"""Sensor messages as arrays. Any object with a message's fields will do, from rclpy or a bag."""

from __future__ import annotations

import struct
from typing import Any

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import FrameError
from depot_core.limits import DEPTH_LIMIT, ImageLimit, check_image_size, check_point_count

_DEPTH_ENCODINGS = {
    "16UC1": "u2",
    "mono16": "u2",
    "16SC1": "i2",
    "32SC1": "i4",
    "32FC1": "f4",
    "64FC1": "f8",
}
_POINT_FIELD_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_HEADER = struct.Struct(">8s8xII")
_COMPRESSED_DEPTH_HEADER = struct.Struct("<4xff")


def stamp_seconds(stamp: Any) -> float:
    """A builtin_interfaces/Time in seconds."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def depth_pixels(message: Any) -> Array:
    """The (height, width) values of an Image or a CompressedImage that holds depth."""
    if not hasattr(message, "encoding"):
        return _decompress(message)
    if message.encoding not in _DEPTH_ENCODINGS:
        raise FrameError(
            f"the image's encoding is '{message.encoding}', which is not depth; "
            f"expected {', '.join(_DEPTH_ENCODINGS)}"
        )
    return image_values(message, _DEPTH_ENCODINGS[message.encoding], 1)[..., 0]


def image_values(
    message: Any, type_code: str, channels: int, limit: ImageLimit = DEPTH_LIMIT
) -> Array:
    """A (height, width, channels) view of an Image's data, without the padding of its rows."""
    check_image_size(message.width, message.height, limit)
    pixel = np.dtype((_dtype(message, type_code), (channels,)))
    return _view(message, pixel, 0, pixel.itemsize, message.step)


def cloud_coordinates(message: Any) -> list[Array]:
    """Views of a PointCloud2's x, y and z, each (height, width)."""
    check_point_count(message.width * message.height)
    fields = {field.name: field for field in message.fields}
    if message.width * message.height == 0:
        return [np.empty((1, 0), np.float32)] * 3
    # Drivers often leave row_step unset or stale on clouds of one row.
    row_step = message.row_step if message.height > 1 else message.width * message.point_step
    coordinates = []
    for name in "xyz":
        if name not in fields:
            raise FrameError(f"the cloud has no field '{name}', only {list(fields)}")
        field = fields[name]
        if field.datatype not in _POINT_FIELD_TYPES:
            raise FrameError(f"the cloud's field '{name}' has unknown datatype {field.datatype}")
        dtype = _dtype(message, _POINT_FIELD_TYPES[field.datatype])
        if field.offset + dtype.itemsize > message.point_step:
            raise FrameError(
                f"the cloud's field '{name}' ends past point_step {message.point_step}"
            )
        coordinates.append(_view(message, dtype, field.offset, message.point_step, row_step))
    return coordinates


def decode_png(content: bytes, limit: ImageLimit = DEPTH_LIMIT) -> Array:
    """The pixels of a PNG as they are stored."""
    if len(content) < _PNG_HEADER.size or not content.startswith(PNG_SIGNATURE):
        raise FrameError("the data is not a PNG")
    _, width, height = _PNG_HEADER.unpack_from(content)
    check_image_size(width, height, limit)
    pixels: Array | None = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise FrameError("the PNG is corrupt or cut short")
    return pixels


def _dtype(message: Any, code: str) -> np.dtype[Any]:
    return np.dtype((">" if message.is_bigendian else "<") + code)


def _view(message: Any, dtype: np.dtype[Any], offset: int, item_step: int, row_step: int) -> Array:
    row_bytes = message.width * item_step
    if row_step < row_bytes:
        raise FrameError(
            f"the row step is {row_step} bytes, but a row of {message.width} needs {row_bytes}"
        )
    data = np.frombuffer(message.data, np.uint8)
    needed = row_step * (message.height - 1) + row_bytes
    if data.size < needed:
        raise FrameError(
            f"the data has {data.size} bytes, but {message.width}x{message.height} needs {needed}"
        )
    return np.ndarray((message.height, message.width), dtype, data, offset, (row_step, item_step))


def _decompress(message: Any) -> Array:
    """image_transport's `compressed` is a bare PNG; `compressedDepth` puts a header first."""
    content = bytes(message.data)
    if content.startswith(PNG_SIGNATURE):
        return decode_png(content)
    if "compressedDepth" not in message.format or "rvl" in message.format:
        raise FrameError(f"compressed depth must be a PNG; this image is '{message.format}'")
    pixels = decode_png(content[_COMPRESSED_DEPTH_HEADER.size :])
    if not message.format.startswith("32FC1") or pixels.dtype != np.uint16:
        return pixels
    # Float depth is stored as quantised inverse depth.
    scale, shift = _COMPRESSED_DEPTH_HEADER.unpack_from(content)
    with np.errstate(all="ignore"):
        return np.where(pixels > 0, scale / (pixels.astype(np.float32) - shift), np.float32(0))
