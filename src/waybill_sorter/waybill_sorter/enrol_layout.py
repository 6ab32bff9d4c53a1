"""A layout, measured on one label."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from typing import Sequence

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.text import TextReader
from depot_core.turned_box import TurnedBox
from waybill_sorter.carrier import MOST_LOGOS, Carrier, Layout
from waybill_sorter.finder import overlaps_any
from waybill_sorter.logos import LogoMatch, LogoMatcher
from waybill_sorter.prior import place_code

_ONE_PART, _TWO_PARTS = 76.0, 100.0
"""The usual shorter side in millimetres. The prior needs only proportions."""
_STORED_LENGTH = 96
_HEAD = 0.25
"""The share of a label, from its top, in which a logo may stand. Addresses are lower."""
_LARGEST_LOGO = 0.08
"""As a share of the label's area."""
_LONG_NUMBER = re.compile(r"(?:[0-9*][ -]?){7}")


class NoLayoutError(DepotError):
    """Why a label gives no layout. Its patterns can be enrolled all the same."""


@dataclass(frozen=True)
class Sighting:
    """The parts of one label, in a photo's pixels."""

    grey: Array
    label: TurnedBox
    line: TurnedBox
    logos: Sequence[TurnedBox]
    barcodes: Sequence[TurnedBox]

    def upright(self, box: TurnedBox) -> TurnedBox:
        """The box at the angle of the code's line."""
        quarters = round((self.line.angle - box.angle) / (math.pi / 2))
        return replace(box.turned(quarters), angle=self.line.angle)

    def depth(self, box: TurnedBox) -> float:
        """How far down the label it stands, from 0 to 1."""
        label = self.upright(self.label)
        return float(label.axes[1] @ (box.centre - label.centre)) / label.height + 0.5


def new_layout(
    seen: Sighting, name: str, carriers: Sequence[Carrier], size: tuple[float, float] | None
) -> Layout | None:
    """None if the carrier has this layout already."""
    matcher = LogoMatcher(carriers)
    logos = sorted(map(seen.upright, seen.logos), key=seen.depth)
    matches = [match for logo in logos if (match := matcher.match(seen.grey, logo))]
    for match in matches:
        if not match.carrier.is_named(name):
            raise DepotError(f"the logo is that of {match.carrier.name}; enrol it under that name")
    if overlaps_any(seen.line, [placed.line for placed in place_code(matches, seen.barcodes)[:1]]):
        return None
    if matches:
        # One picture serves all layouts, or they would compete for the logo.
        picture = matches[0].layouts[0].logo_picture
        return _measured(seen, _alike(matches), picture, size)
    if not logos or seen.depth(logos[0]) > _HEAD:
        raise NoLayoutError("no logo was found at the top of the label")
    picture = _logo_picture(seen, logos[0])
    alone = LogoMatcher([Carrier(name, (), (_measured(seen, logos[:1], picture, size),))])
    repeats = [match.box for logo in logos[1:] if (match := alone.match(seen.grey, logo))]
    return _measured(seen, [logos[0], *repeats], picture, size)


def _alike(matches: Sequence[LogoMatch]) -> list[TurnedBox]:
    return [match.box for match in matches if match.layouts == matches[0].layouts]


def _logo_picture(seen: Sighting, logo: TurnedBox) -> Array:
    """All of the photo that is stored, so it must hold nothing of the parcel's own."""
    neighbours = (seen.line, *seen.barcodes)
    is_crowded = any(logo.shared_area(other) > 0.1 * logo.area for other in neighbours)
    if is_crowded or logo.area > _LARGEST_LOGO * seen.label.area:
        raise NoLayoutError("the logo's box takes in other print")
    scale = _STORED_LENGTH / max(logo.width, logo.height)
    width, height = (max(round(side * scale), 1) for side in (logo.width, logo.height))
    picture = logo.cut_out(seen.grey, width, height)
    if np.ptp(picture) < 30:
        raise NoLayoutError("the logo is too faint")
    if _LONG_NUMBER.search(
        TextReader("cpu").read(logo.cut_out(seen.grey, width * 3, height * 3)).text
    ):
        raise NoLayoutError("the logo's box takes in what may be a phone number")
    return cv2.normalize(picture, picture, 0, 255, cv2.NORM_MINMAX)


def _measured(
    seen: Sighting, logos: Sequence[TurnedBox], picture: Array, size: tuple[float, float] | None
) -> Layout:
    level = [box for box in seen.barcodes if abs(math.sin(box.angle - seen.line.angle)) < 0.3]
    if not level:
        raise NoLayoutError("no barcode was found that lies the way the code does")
    barcode = min(level, key=lambda box: float(np.linalg.norm(box.centre - seen.line.centre)))
    paper = _including(seen.upright(seen.label), [*logos, seen.upright(barcode), seen.line])
    usual = (_TWO_PARTS if len(logos) > 1 else _ONE_PART) / min(paper.width, paper.height)
    width, height = size or (paper.width * usual, paper.height * usual)
    if abs(math.log(width / height * paper.height / paper.width)) > 0.35:
        raise DepotError(
            f"the label is {paper.height / paper.width:.1f} times as high as it is wide, "
            f"which does not suit a size of {width:g}x{height:g}"
        )
    scale = width / paper.width

    def printed(box: TurnedBox) -> TurnedBox:
        x, y = paper.axes @ (box.centre - paper.centre) * scale + (width / 2, height / 2)
        return TurnedBox(float(x), float(y), box.width * scale, box.height * scale)

    marks = tuple(map(printed, logos[:MOST_LOGOS]))
    return Layout((width, height), marks, printed(barcode), printed(seen.line), picture)


def _including(paper: TurnedBox, parts: Sequence[TurnedBox]) -> TurnedBox:
    """A label's edge is less sure than its print, so the paper grows to hold that."""
    corners = np.vstack([box.corners for box in (paper, *parts)]) @ paper.axes.T
    least, most = corners.min(0), corners.max(0)
    (x, y), (width, height) = ((least + most) / 2 @ paper.axes).tolist(), (most - least).tolist()
    return TurnedBox(x, y, width, height, paper.angle)
