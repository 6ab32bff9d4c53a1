"""The sizes of a tracked pallet."""

from __future__ import annotations

import math
import statistics
from typing import NamedTuple, Sequence

from depot_core.points import Box
from pallet_perception.result import Pallet


class Shape(NamedTuple):
    """Metres in the pallet's frame. The two pockets mirror each other."""

    half_width: float
    height: float
    pocket_inner: float
    pocket_outer: float
    pocket_bottom: float
    pocket_top: float

    @classmethod
    def of(cls, pallet: Pallet) -> Shape:
        top_left, top_right, _, bottom_left = pallet.outline.tolist()
        pocket = pallet.pockets[0]
        return cls(
            math.dist(top_left, top_right) / 2,
            math.dist(top_left, bottom_left),
            pocket.y - pocket.width / 2,
            pocket.y + pocket.width / 2,
            pocket.z - pocket.height / 2,
            pocket.z + pocket.height / 2,
        )

    @classmethod
    def median(cls, shapes: Sequence[Shape]) -> Shape:
        return cls(*map(statistics.median, zip(*shapes)))

    def body(self, length: float, load_height: float = 0.0) -> Box:
        return Box((0, -self.half_width, 0), (length, self.half_width, self.height + load_height))

    def pockets(self, depth: float) -> tuple[Box, Box]:
        """Left, then right, as far as `depth`."""
        inner, outer, bottom, top = self[2:]
        return (
            Box((0, inner, bottom), (depth, outer, top)),
            Box((0, -outer, bottom), (depth, -inner, top)),
        )
