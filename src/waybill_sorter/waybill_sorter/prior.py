"""Where the code stands: the third corner of a triangle with two logos, or a logo and the barcode.

Points are complex numbers here, so a turn with a scale is one factor.
"""

from __future__ import annotations

import cmath
import itertools
import math
from dataclasses import dataclass
from typing import Iterator, NamedTuple, Sequence

from depot_core.turned_box import TurnedBox
from waybill_sorter.carrier import Carrier, Layout
from waybill_sorter.logos import LogoMatch

_MOST_MISS = 0.3
"""How far the second corner may be from where the logo alone puts it, as a share of the side."""
_MOST_TURN = math.radians(15)
_MOST_RESCALE = 0.35
"""Of the second corner's own angle and width against the logo's; the latter as a logarithm."""
_LEVEL = 3.0
"""Millimetres. Corners that differ less in height say little about a slant."""
_TWO_LOGOS_ADVANTAGE = 0.5
"""They lie far apart and are both matched closely."""


@dataclass(frozen=True)
class Placement:
    """A layout laid over the image."""

    carrier: Carrier
    line: TurnedBox
    label: TurnedBox


class _Anchor(NamedTuple):
    """A corner of the triangle."""

    printed: TurnedBox
    seen: TurnedBox
    is_logo: bool

    @property
    def factor(self) -> complex:
        return cmath.rect(self.seen.width / self.printed.width, self.seen.angle)


class _Triangle(NamedTuple):
    """The logo sets the direction of the rows, and the second corner how they are stacked."""

    logo: _Anchor
    other: _Anchor

    @property
    def side(self) -> complex:
        return _centre(self.other.printed) - _centre(self.logo.printed)

    @property
    def miss(self) -> complex:
        """From where the logo alone puts the second corner, to where it was seen."""
        return _centre(self.other.seen) - _centre(self.logo.seen) - self.logo.factor * self.side

    def misfit(self) -> float | None:
        """Lower is better. None if what was seen does not suit the layout."""
        expected = abs(self.logo.factor * self.side)
        if not expected or not self.other.factor:
            return None
        rescale, turn = cmath.polar(self.other.factor / self.logo.factor)
        # Bars look the same upside down.
        turn = turn if self.other.is_logo else math.remainder(turn, math.pi)
        misfits = (
            abs(self.miss) / expected / _MOST_MISS,
            abs(turn) / _MOST_TURN,
            abs(math.log(rescale)) / _MOST_RESCALE,
        )
        if max(misfits) > 1:
            return None
        return sum(misfits) - _TWO_LOGOS_ADVANTAGE * self.other.is_logo

    def lay(self, box: TurnedBox) -> TurnedBox:
        """From the layout to the image."""
        offset, drop = _centre(box) - _centre(self.logo.printed), self.side.imag
        # A slanted view shifts each row in proportion to how far below the logo it is.
        slant = self.miss * offset.imag * drop / (drop**2 + _LEVEL**2)
        centre = _centre(self.logo.seen) + self.logo.factor * offset + slant
        scale, angle = cmath.polar(self.logo.factor)
        return TurnedBox(centre.real, centre.imag, box.width * scale, box.height * scale, angle)


def place_code(matches: Sequence[LogoMatch], barcodes: Sequence[TurnedBox]) -> list[Placement]:
    """At most one for each layout, the likeliest first. Empty if no layout agrees."""
    ranked: list[tuple[float, Placement]] = []
    layouts = {id(layout): (layout, match.carrier) for match in matches for layout in match.layouts}
    for layout, carrier in layouts.values():
        logos = [match.box for match in matches if any(own is layout for own in match.layouts)]
        triangles = _triangles(layout, logos, barcodes)
        fits = [(misfit, one) for one in triangles if (misfit := one.misfit()) is not None]
        if fits:
            misfit, best = min(fits, key=lambda fit: fit[0])
            width, height = layout.size
            paper = TurnedBox(width / 2, height / 2, width, height)
            ranked.append((misfit, Placement(carrier, best.lay(layout.code), best.lay(paper))))
    return [placement for _, placement in sorted(ranked, key=lambda entry: entry[0])]


def _triangles(
    layout: Layout, logos: Sequence[TurnedBox], barcodes: Sequence[TurnedBox]
) -> Iterator[_Triangle]:
    marks = [_Anchor(printed, seen, True) for printed in layout.logos for seen in logos]
    bars = [_Anchor(layout.barcode, seen, False) for seen in barcodes]
    pairs = itertools.chain(itertools.combinations(marks, 2), itertools.product(marks, bars))
    return itertools.starmap(_Triangle, pairs)


def _centre(box: TurnedBox) -> complex:
    return complex(box.x, box.y)
