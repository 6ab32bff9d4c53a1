"""Tells from the shape of floors and walls whether depth is z or the range along each ray.

Range is z times a stretch that grows towards the picture's corners. So planes are flat only after
dividing by the right power of that stretch: 0 for z, 1 for range, and -1 if z was taken for range.
"""

from __future__ import annotations

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.planes import Plane, largest_planes, robust_weights, sample_points

_PLANES = 2
_REFITS = 6
# Of all returns: those on the largest plane, and those that straightening must bring onto one.
_LEAST_SHARE, _LEAST_GAIN = 0.15, 0.03
_POWER_TOLERANCE = 0.3


def is_bent(frame: DepthFrame, read_as_range: bool) -> bool:
    """Whether planes are plainly flatter with the other value of `depth_is_range`."""
    points = sample_points(frame)
    as_read = largest_planes(points, _PLANES)
    otherwise = largest_planes(_straightened(points, -1 if read_as_range else 1), _PLANES)
    if _support(otherwise) - _support(as_read) <= _LEAST_GAIN * len(points):
        return False
    plane, on_it = otherwise[0]
    # A drum or a rut also flattens a little, but not at just this power.
    is_flat = abs(_remaining_power(plane, on_it)) < _POWER_TOLERANCE
    return is_flat and len(on_it) >= _LEAST_SHARE * len(points)


def describe_bend(read_as_range: bool) -> tuple[str, str]:
    """The cause and the remedy."""
    kinds = ("the range along each ray", "z")
    holds, read_as = kinds[::-1] if read_as_range else kinds
    return (
        f"floors and walls read bent: the depth is {holds}, and is being read as {read_as}",
        f"set depth_is_range to {str(not read_as_range).lower()}",
    )


def _support(planes: list[tuple[Plane, Array]]) -> float:
    return sum(plane.support(points) for plane, points in planes)


def _log_stretch(points: Array) -> Array:
    logarithm: Array = np.log(np.linalg.norm(points, axis=1) / points[:, 2])
    return logarithm


def _straightened(points: Array, power: float) -> Array:
    straight: Array = points * np.exp(-power * _log_stretch(points))[:, None]
    return straight


def _remaining_power(plane: Plane, points: Array) -> float:
    """Gauss-Newton on the plane and the power together."""
    unknowns = np.append(-plane.normal / plane.distance, 0.0)
    for _ in range(_REFITS):
        straight = _straightened(points, unknowns[3])
        misses = straight @ unknowns[:3] - 1
        weights = robust_weights(misses)
        terms = np.column_stack([straight, -_log_stretch(points)]) * weights[:, None]
        unknowns -= np.linalg.lstsq(terms, misses * weights, rcond=None)[0]
    return float(unknowns[3])
