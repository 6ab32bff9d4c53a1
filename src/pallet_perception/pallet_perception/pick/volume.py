"""Whether a floor spot or a rack slot is free."""

from __future__ import annotations

from enum import IntEnum
from typing import Iterable, NamedTuple, Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.points import Box, probe, transformed
from depot_core.transforms import inverse
from pallet_perception.pick.view import Solid, View

# The floor or beam beneath, and the uprights beside, may read this far inside.
_BOTTOM_MARGIN, _MARGIN = 0.04, 0.02
# Of a pallet that stands just there, the camera may see little but the face.
_IN_FRONT = 0.04
_CELL = 0.05
_SIZES = 0.15, 4.0
_LEAST_SEEN = 0.9


class Occupancy(IntEnum):
    """The values are those of depot_msgs/CheckVolume."""

    UNSEEN = 0
    FREE = 1
    OCCUPIED = 2


class Verdict(NamedTuple):
    """On one volume."""

    state: Occupancy
    message: str
    seen_share: float = 0.0


def check_volume(
    view: View, pose: Array, size: Sequence[float], carried: Iterable[Solid]
) -> Verdict:
    """`pose` is that of a pallet that stood there. Our tines and load hide, but do not occupy."""
    if not all(_SIZES[0] <= side <= _SIZES[1] for side in size):
        raise DepotError(f"each side must be {_SIZES[0]} to {_SIZES[1]} m, not {list(size)}")
    length, width, height = size
    half = width / 2 - _MARGIN
    box = Box((-_IN_FRONT, -half, _BOTTOM_MARGIN), (length - _MARGIN, half, height - _MARGIN))

    steps = [np.linspace(low, high, 2 + int((high - low) / _CELL)) for low, high in zip(*box)]
    cells = np.array(np.meshgrid(*steps, indexing="ij"))
    places = transformed(inverse(view.camera) @ pose, cells.reshape(3, -1))
    # No return is no proof of free space: black plastic returns nothing either.
    seen = (probe(view.frame, places).depth > places[2]) & (places[2] > 0)
    share = float(seen.mean())

    points = view.points_in(pose)
    solid = view.obstacle_among(box.holds(points) & view.grid.returned & ~view.within(carried))
    if solid is not None:
        x, y, z = np.median(points[:, solid], axis=1)
        where = f"{x:.2f} m in, {abs(y):.2f} m {'left' if y > 0 else 'right'} and {z:.2f} m up"
        return Verdict(Occupancy.OCCUPIED, f"something stands {where}", share)
    if share < _LEAST_SEEN or _could_hide_a_box(~seen.reshape(cells.shape[1:])):
        why = f"the camera saw through {share:.0%} of it, and something could stand in the rest"
        return Verdict(Occupancy.UNSEEN, why, share)
    return Verdict(Occupancy.FREE, "free", share)


def _could_hide_a_box(unseen: Array) -> bool:
    """Whether two cells in a row are unseen along every axis. Lost pixels make only thin lines."""
    unseen = unseen[1:] & unseen[:-1]
    unseen = unseen[:, 1:] & unseen[:, :-1]
    return bool((unseen[:, :, 1:] & unseen[:, :, :-1]).any())
