"""Where the forks would go in a pallet, if the truck drove straight on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from depot_core.points import Box, transformed
from depot_core.transforms import heading, inverse, moved
from pallet_perception.forks import Forks
from pallet_perception.tracking.shape import Shape


class Clearance(NamedTuple):
    """The least gap in metres on each side of a tine. A negative one is a collision."""

    left: float
    right: float
    above: float
    below: float


@dataclass(frozen=True)
class Fit:
    """Metres and radians."""

    depth: float
    """Of the tips past the face."""
    depth_needed: float
    lateral_error: float
    """Of the pallet's centre, to the left of the forks' line."""
    yaw_error: float
    tines: tuple[Clearance, Clearance]
    """Left, then right."""

    @property
    def gap_across(self) -> float:
        return min(min(tine.left, tine.right) for tine in self.tines)

    @property
    def gap_upright(self) -> float:
        return min(min(tine.above, tine.below) for tine in self.tines)

    @property
    def rise_needed(self) -> float:
        """To leave the same gap above and below."""
        above, below = (min(tine[side] for tine in self.tines) for side in (2, 3))
        return (above - below) / 2


def fit_forks(forks: Forks, forks_pose: Array, shape: Shape, pose: Array, depth: float) -> Fit:
    """For a pallet at `pose`, to be entered to `depth`. Both poses are in one level frame."""
    to_pallet = inverse(pose) @ forks_pose
    direction = heading(forks_pose)
    # The truck drives along the floor, however its forks are tilted.
    travel = np.array([math.cos(direction), math.sin(direction), 0.0]) @ pose[:3, :3]
    travel /= max(travel[0], 0.1)
    tips = float(moved(to_pallet, (forks.length, 0, 0))[0, 3])
    left, right = (
        _clearance(_sweep(tine, to_pallet, travel, depth), pocket)
        for tine, pocket in zip(forks.tines, shape.pockets(depth))
    )
    centre = inverse(forks_pose) @ moved(pose, (depth / 2, 0, 0))
    return Fit(tips, depth, float(centre[1, 3]), heading(centre), (left, right))


def room_when_centred(forks: Forks, shape: Shape) -> tuple[float, float]:
    """The gaps across and upright that perfect steering would leave."""
    inner, outer = (forks.spacing - forks.width) / 2, (forks.spacing + forks.width) / 2
    across = min(inner - shape.pocket_inner, shape.pocket_outer - outer)
    return across, (shape.pocket_top - shape.pocket_bottom - forks.thickness) / 2


def _sweep(tine: Box, to_pallet: Array, travel: Array, depth: float) -> Array:
    """Points (3, 12) whose hull is all that the tine has yet to pass through in the pallet."""
    length = tine.high[0]
    section = [(y, z) for y in (tine.low[1], tine.high[1]) for z in (tine.low[2], tine.high[2])]
    corners = np.array([(x, *at) for x in (length, length, length - depth) for at in section]).T
    points = transformed(to_pallet, corners)
    # The tip from where it is, the tip at full depth, and the part that ends up in the mouth.
    goals = np.concatenate([np.maximum(points[0, :4], 0), np.full(4, depth), np.zeros(4)])
    return np.asarray(points + np.outer(travel, goals - points[0]))


def _clearance(points: Array, pocket: Box) -> Clearance:
    (_, right, bottom), (_, left, top) = points.min(1).tolist(), points.max(1).tolist()
    return Clearance(
        pocket.high[1] - left, right - pocket.low[1], pocket.high[2] - top, bottom - pocket.low[2]
    )
