"""The truck's own forks.

Their frame is midway between the tines at the heel, on their top, with +x towards the tips.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from depot_core.arrays import Array
from depot_core.points import Box, transformed

# Allows for the mounting's error, for flexing, and for the mixed pixels along a tine's outline.
MASK_MARGIN = 0.02
# Any more, and a tine close to a block would take that block's edge with it.
_SKIN = 0.012


@dataclass(frozen=True)
class Forks:
    """Metres."""

    length: float
    width: float
    thickness: float
    spacing: float
    """Between the tines' centres."""

    @property
    def tines(self) -> tuple[Box, Box]:
        """Left, then right."""
        left, right = (
            Box((0, y - self.width / 2, -self.thickness), (self.length, y + self.width / 2, 0))
            for y in (self.spacing / 2, -self.spacing / 2)
        )
        return left, right


@dataclass(frozen=True)
class TineMask:
    """The forks as a camera sees them."""

    forks: Forks
    optical_to_forks: Array

    @property
    def reach(self) -> float:
        """The depth of the tips, in the optical frame."""
        eye, sight = self.optical_to_forks[:3, 3], self.optical_to_forks[:3, 2]
        return float(((self.forks.length, 0, 0) - eye) @ sight + abs(sight[1]) * self.forks.spacing)

    def holds(self, points: Array, margin: float = _SKIN) -> Array:
        """Which of the optical-frame points (3, ...) lie on a tine."""
        points = transformed(self.optical_to_forks, points)
        left, right = (tine.grown(margin).holds(points) for tine in self.forks.tines)
        return np.asarray(left | right)

    def covers(self, rays: Array, depth: Array, margin: float = MASK_MARGIN) -> Array:
        """Which of the pixels show a tine, or a mix of it and what is behind. Rays are (3, ...)."""
        turn, eye = self.optical_to_forks[:3, :3], self.optical_to_forks[:3, 3]
        rays = (turn.astype(np.float32) @ rays.reshape(3, -1)).reshape(rays.shape)
        covered = np.zeros(depth.shape, bool)
        for tine in self.forks.tines:
            enters, leaves = tine.grown(margin).crossed(eye, rays)
            # A camera in a tine's tip looks out of it, and sees what lies beyond.
            covered |= (enters < leaves) & np.where(enters > 0, depth >= enters, depth <= leaves)
        return covered

    def rotated(self, turn: Array) -> TineMask:
        """The same for the optical frame that the 3x3 `turn` leads to."""
        turned = self.optical_to_forks.copy()
        turned[:3, :3] = turned[:3, :3] @ turn.T
        return TineMask(self.forks, turned)
