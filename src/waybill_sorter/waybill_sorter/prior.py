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

# How far what was seen may be from what the triangle implies: radians, and logarithms of widths.
_LOGO_TURN, _LOGO_SCALE = math.radians(8), 0.18
_BARCODE_TURN, _BARCODE_SCALE = math.radians(15), 0.35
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

    def misfit(self, factor: complex) -> float:
        """How ill its own angle and width suit the triangle's. Up to 1 is agreement."""
        turn = self.seen.angle - cmath.phase(factor)
        scale = abs(math.log(max(self.seen.width, 1e-9) / (self.printed.width * abs(factor))))
        if self.is_logo:
            return max(abs(math.remainder(turn, math.tau)) / _LOGO_TURN, scale / _LOGO_SCALE)
        # Bars look the same upside down.
        return max(abs(math.remainder(turn, math.pi)) / _BARCODE_TURN, scale / _BARCODE_SCALE)


class _Fit(NamedTuple):
    """What takes a layout to the image."""

    misfit: float
    factor: complex
    origin: complex
    angle: float

    def lay(self, box: TurnedBox) -> TurnedBox:
        centre, scale = self.origin + self.factor * _centre(box), abs(self.factor)
        return TurnedBox(
            centre.real, centre.imag, box.width * scale, box.height * scale, self.angle
        )


def place_code(matches: Sequence[LogoMatch], barcodes: Sequence[TurnedBox]) -> list[Placement]:
    """At most one for each layout, the likeliest first. Empty if no layout agrees."""
    ranked: list[tuple[float, Placement]] = []
    layouts = {id(layout): (layout, match.carrier) for match in matches for layout in match.layouts}
    for layout, carrier in layouts.values():
        logos = [match.box for match in matches if any(own is layout for own in match.layouts)]
        fits = [fit for pair in _pairs(layout, logos, barcodes) if (fit := _fit(*pair))]
        if fits:
            best = min(fits, key=lambda fit: fit.misfit)
            width, height = layout.size
            paper = TurnedBox(width / 2, height / 2, width, height)
            ranked.append((best.misfit, Placement(carrier, best.lay(layout.code), best.lay(paper))))
    return [placement for _, placement in sorted(ranked, key=lambda entry: entry[0])]


def _pairs(
    layout: Layout, logos: Sequence[TurnedBox], barcodes: Sequence[TurnedBox]
) -> Iterator[tuple[_Anchor, _Anchor]]:
    marks = [_Anchor(printed, seen, True) for printed in layout.logos for seen in logos]
    yield from itertools.combinations(marks, 2)
    yield from itertools.product(marks, [_Anchor(layout.barcode, seen, False) for seen in barcodes])


def _fit(first: _Anchor, second: _Anchor) -> _Fit | None:
    """`first` is a logo."""
    printed = _centre(second.printed) - _centre(first.printed)
    seen = _centre(second.seen) - _centre(first.seen)
    if not printed or not seen:
        return None
    factor = seen / printed
    misfits = first.misfit(factor), second.misfit(factor)
    if max(misfits) > 1:
        return None
    misfit = sum(misfits) - _TWO_LOGOS_ADVANTAGE * second.is_logo
    # The logo's own angle is as good a witness as the triangle's.
    angle = cmath.phase(factor + cmath.rect(abs(factor), first.seen.angle))
    return _Fit(misfit, factor, _centre(first.seen) - factor * _centre(first.printed), angle)


def _centre(box: TurnedBox) -> complex:
    return complex(box.x, box.y)
