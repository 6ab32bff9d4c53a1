"""Depth images and point clouds in files, as arrays."""

from __future__ import annotations

import io
import re
import warnings
from pathlib import Path

import numpy as np

from depot_core.arrays import Array
from depot_core.errors import FrameError
from depot_core.limits import check_file_size, check_point_count
from depot_core.messages import decode_png

_PCD_HEADER_BYTES = 16384


def read_depth_file(path: Path) -> Array:
    """A file's depth (height, width) or points ([height,] width, 3). See `holds_points`."""
    reader, size = _READERS.get(path.suffix.lower()), path.stat().st_size
    if reader is None:
        raise FrameError(f"expected a file that ends in {', '.join(DEPTH_SUFFIXES)}")
    check_file_size(size)
    return reader(path)


def holds_points(array: Array) -> bool:
    """Whether the last axis is x, y, z and perhaps an intensity, rather than an image's row."""
    return array.ndim > 1 and array.shape[-1] in (3, 4)


def _read_png(path: Path) -> Array:
    pixels = decode_png(path.read_bytes())
    if pixels.ndim != 2:
        raise FrameError("this is a colour picture, not depth; expected a 16-bit grey PNG")
    return pixels


def _read_npy(path: Path) -> Array:
    try:
        # Mapped, so that an oversized array is refused before it is read.
        array: Array = np.lib.format.open_memmap(path, mode="r")
    except OSError:
        raise
    except Exception as error:  # The header is Python source, and fails in as many ways.
        raise FrameError(f"the NPY file is corrupt or holds no plain array: {error}") from error
    return _stack_xyz(array) if array.dtype.names else np.asarray(array)


def _read_pcd(path: Path) -> Array:
    from pypcd4 import PointCloud  # Slow to import, and the node never needs it.

    content = path.read_bytes()
    start = content[:_PCD_HEADER_BYTES]
    declared = re.search(rb"^POINTS\s+(\d{1,18})", start, re.MULTILINE)
    if declared is None:
        raise FrameError("the PCD file has no header with a POINTS line")
    check_point_count(int(declared.group(1)))
    if re.search(rb"^DATA\s+ascii", start, re.MULTILINE):
        # pypcd4 splits on single spaces, and many writers end their lines with one.
        content = b"\n".join(b" ".join(line.split()) for line in content.splitlines())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About missing data, which is reported below.
            cloud = PointCloud.from_fileobj(io.BytesIO(content))
    except Exception as error:  # pypcd4 passes on whatever its parsers raise.
        cause = " ".join(str(error).split())
        raise FrameError(f"the PCD file is corrupt or cut short: {cause}") from error
    points, header = _stack_xyz(np.atleast_1d(cloud.pc_data)), cloud.metadata
    if len(points) != header.points:
        raise FrameError(f"the PCD file declares {header.points} points but holds {len(points)}")
    is_organized = header.width * header.height == header.points
    return points.reshape(header.height, header.width, 3) if is_organized else points


def _stack_xyz(records: Array) -> Array:
    names = records.dtype.names or ()
    if not {"x", "y", "z"} <= set(names):
        raise FrameError(f"the cloud needs the fields x, y and z, and has {', '.join(names)}")
    check_point_count(records.size)
    return np.stack([records[name] for name in "xyz"], axis=-1)


_READERS = {".png": _read_png, ".npy": _read_npy, ".pcd": _read_pcd}
DEPTH_SUFFIXES = tuple(_READERS)
