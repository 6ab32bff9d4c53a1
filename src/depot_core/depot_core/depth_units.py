"""The one place that settles depth's unit and its no-return values."""

from __future__ import annotations

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import FrameError

MAX_DEPTH = 65.0
"""Metres. Anything farther is a driver's mark for no return."""
_MILLIMETRE = 0.001
_SATURATED = 65535


def check_numbers(values: Array) -> None:
    """Refuse an array whose type cannot hold depth."""
    if values.dtype.kind not in "uif":
        raise FrameError(f"expected numbers, not {values.dtype}")
    if values.dtype.itemsize == 1:
        raise FrameError("this is an 8-bit picture, not depth; expected 16-bit or float values")


def metres_per_unit(values: Array, chosen_unit: float) -> float:
    """The unit of these depths or coordinates: the chosen one, or if that is 0 the evident one."""
    if chosen_unit > 0:
        return chosen_unit
    if values.dtype.kind != "f":
        return _MILLIMETRE
    # The sparse look is enough unless the picture is nearly empty.
    for step in (8, 1):
        sample = values[(slice(None, None, step),) * values.ndim]
        with np.errstate(invalid="ignore"):
            returns = sample[(sample > 0) & (sample < _SATURATED)]
        if returns.size >= 100:
            break
    # A metre image may be mostly a far-plane mark, but a millimetre one has nothing this small.
    is_millimetres = np.count_nonzero(returns <= MAX_DEPTH) < 0.02 * returns.size
    return _MILLIMETRE if is_millimetres else 1.0


def to_metres(values: Array, unit: float) -> Array:
    """A new float32 array of the values in metres."""
    with np.errstate(over="ignore", invalid="ignore"):
        metres: Array = values.astype(np.float32, order="C")
        if unit != 1.0:
            metres *= np.float32(unit)
    return metres


def to_depth(values: Array, unit: float) -> Array:
    """A two-dimensional array in metres, with 0 for every kind of no return."""
    depth = to_metres(values, unit)
    if values.dtype.kind == "f":
        cv2.patchNaNs(depth, 0)
    if values.dtype.kind != "u":
        cv2.threshold(depth, 0, 0, cv2.THRESH_TOZERO, dst=depth)
    farthest = (_SATURATED - 0.5) * unit if values.dtype.itemsize == 2 else MAX_DEPTH
    cv2.threshold(depth, min(farthest, MAX_DEPTH), 0, cv2.THRESH_TOZERO_INV, dst=depth)
    return depth
