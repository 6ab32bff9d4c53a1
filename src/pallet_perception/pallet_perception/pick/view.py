"""One frame's points in the fixed frame, told apart from the truck's own tines and load."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Iterable

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.points import Box, PointGrid, transformed
from depot_core.transforms import inverse
from pallet_perception.forks import MASK_MARGIN, TineMask

# Square metres and points. Less is noise.
_LEAST_AREA, _LEAST_POINTS = 0.0005, 4
_OWN_MARGIN = 0.04


@dataclass(frozen=True)
class Solid:
    """A box, and the 4x4 pose of its frame in the fixed one."""

    pose: Array
    box: Box


class View:
    """One frame, and where it was taken. Points are made only when a question needs them."""

    def __init__(self, frame: DepthFrame, camera: Array, mask: TineMask | None) -> None:
        self.frame, self.camera, self.mask = frame, camera, mask

    @functools.cached_property
    def grid(self) -> PointGrid:
        return PointGrid(self.frame)

    @property
    def forks_pose(self) -> Array:
        """Where the forks were when the frame was taken. Only a view with a mask knows."""
        assert self.mask is not None
        return np.asarray(self.camera @ inverse(self.mask.optical_to_forks))

    def points_in(self, pose: Array) -> Array:
        """The grid's points in the frame that has this pose."""
        return transformed(inverse(pose) @ self.camera, self.grid.points)

    def obstacle_among(self, candidates: Array, outline: float = MASK_MARGIN) -> Array | None:
        """Those of the grid's points that are solid and not our tines, if they are enough.

        What is seen within `outline` of a tine's edge is passed over too.
        """
        grid = self.grid
        if np.count_nonzero(candidates) < _LEAST_POINTS:
            return None
        solid: Array = candidates & grid.on_surface
        if self.mask is not None:
            own = self.mask.covers(grid.rays[:, solid], grid.depth[solid], outline)
            solid[solid] = ~(own | self.mask.holds(grid.points[:, solid], MASK_MARGIN))
        enough = np.count_nonzero(solid) >= _LEAST_POINTS and grid.area(solid) > _LEAST_AREA
        return solid if enough else None

    def within(self, solids: Iterable[Solid]) -> Array:
        """Which of the grid's points belong to any of the solids."""
        inside = np.zeros(self.grid.depth.shape, bool)
        for solid in solids:
            inside |= solid.box.grown(_OWN_MARGIN).holds(self.points_in(solid.pose))
        return inside

    def points_without(self, solids: Iterable[Solid]) -> Array:
        """Optical-frame points (3, count) of everything but the tines and these solids."""
        grid = self.grid
        own = self.within(solids) & grid.returned
        # Mixed pixels trail from a load's outline, and would stand in the costmap like posts.
        own |= (
            cv2.dilate(own.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & ~grid.on_surface
        )
        if self.mask is not None:
            own |= self.mask.covers(grid.rays, grid.depth)
        return np.asarray(grid.points[:, grid.returned & ~own])
