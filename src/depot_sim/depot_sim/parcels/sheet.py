"""A piece of paper to print on, in millimetres."""

from __future__ import annotations

import cv2
import numpy as np
import zxingcpp

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from depot_sim.parcels import codes
from depot_sim.parcels.chance import one_of, some_of
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.lettering import CAP, ROW, Type
from depot_sim.world import Random


class Sheet:
    """What is printed returns its box, in the pixels of `ink`."""

    def __init__(self, width: float, height: float, px_per_mm: float) -> None:
        self.width, self.height, self.px_per_mm = width, height, px_per_mm
        shape = (max(round(height * px_per_mm), 2), max(round(width * px_per_mm), 2))
        self.ink = np.zeros(shape, np.uint8)

    def stamp(self, ink: Array, left: float, top: float, width: float, height: float) -> TurnedBox:
        x, y = round(left * self.px_per_mm), round(top * self.px_per_mm)
        columns, rows = (max(round(side * self.px_per_mm), 1) for side in (width, height))
        target = self.ink[max(y, 0) : max(y + rows, 0), max(x, 0) : max(x + columns, 0)]
        if target.size:
            scaled = cv2.resize(ink, (columns, rows), interpolation=cv2.INTER_AREA)
            shown = scaled[max(-y, 0) :, max(-x, 0) :][: target.shape[0], : target.shape[1]]
            np.maximum(target, shown, out=target)
        return TurnedBox(x + (columns - 1) / 2, y + (rows - 1) / 2, columns, rows)

    def write(self, ink: Array, left: float, top: float, width: float, cap: float) -> TurnedBox:
        """A `Lettering`'s ink, with its digits `cap` high from `top`. The box is as high."""
        height = cap * ROW / CAP
        box = self.stamp(ink, left, top - (height - cap) / 2, width, height)
        return box.resized(box.width, box.height * CAP / ROW)

    def text(
        self, style: Type, text: str, left: float, top: float, cap: float, right: float = 1e9
    ) -> TurnedBox:
        """At its natural width, cut off at `right`."""
        ink = style.set(text).ink[:, : max(int(min((right - left) * CAP / cap, 1e5)), 1)]
        return self.write(ink, left, top, ink.shape[1] * cap / CAP, cap)

    def reverse(self, box: TurnedBox) -> None:
        """White on black."""
        left, top, right, bottom = np.maximum(box.bounds, 0).round().astype(int)
        self.ink[top : bottom + 1, left : right + 1] ^= 255

    def rule(self, left: float, top: float, right: float, bottom: float, thickness: float) -> None:
        """A straight line, or the outline of a box."""
        pixels = thickness * self.px_per_mm
        x0, y0, x1, y1 = (round(value * self.px_per_mm) for value in (left, top, right, bottom))
        cv2.rectangle(self.ink, (x0, y0), (x1, y1), 255 * min(pixels, 1), max(round(pixels), 1))


def bars(number: str) -> Array:
    """Code 128, a column for each module."""
    symbol = zxingcpp.create_barcode(number, zxingcpp.BarcodeFormat.Code128)
    row = 255 - np.asarray(zxingcpp.write_barcode_to_image(symbol))[:1]
    inked = np.flatnonzero(row[0])
    # Repeated, so that any width that it is scaled to is an average and no interpolation.
    modules: Array = row[:, inked[0] : inked[-1] + 1].repeat(4, 1)
    return modules


def matrix_code(rng: Random) -> Array:
    """Looks like a QR code."""
    cells = (rng.random((25, 25)) < 0.5).astype(np.uint8) * 255
    for x, y in ((0, 0), (18, 0), (0, 18)):
        for inset, value in ((0, 255), (1, 0), (2, 255)):
            cells[y + inset : y + 7 - inset, x + inset : x + 7 - inset] = value
    return cells.repeat(2, 0).repeat(2, 1)


def invented_logo(rng: Random, fonts: Fonts) -> Array:
    """A wordmark, often with an emblem and a second line."""
    style = Type(one_of(rng, fonts.latin), one_of(rng, fonts.chinese), weight=int(rng.integers(4)))
    words = [codes.hanzi(rng, 2, 4), some_of(rng, codes.LETTERS, 2, 4)]
    pieces = [style.set(word).ink[3:-3] for word in words[: rng.integers(1, 3)]]
    if rng.random() < 0.6:
        pieces.append(_emblem(rng, pieces[0].shape[0]))
    ink = np.hstack([np.pad(pieces[i], ((0, 0), (0, 5))) for i in rng.permutation(len(pieces))])
    if rng.random() < 0.35:
        motto = style.set(some_of(rng, codes.LETTERS, 6, 12)).ink
        ink = np.vstack([ink, cv2.resize(motto, (ink.shape[1], 18), interpolation=cv2.INTER_AREA)])
    if rng.random() < 0.12:
        return cv2.bitwise_not(np.pad(ink, 5))
    left, top, width, height = cv2.boundingRect(ink)
    return ink[top : top + height, left : left + width]


def _emblem(rng: Random, height: int) -> Array:
    ink = np.zeros((height, int(height * rng.uniform(0.9, 1.6))), np.uint8)
    for value in (255, 255, 0, 255):
        points = (rng.random((rng.integers(3, 7), 2)) * ink.shape[::-1]).astype(np.int32)
        if rng.random() < 0.5:
            cv2.fillPoly(ink, [points], value)
        else:
            centre, sweep = (ink.shape[1] // 2, height // 2), rng.uniform(150, 360)
            radii = tuple(int(side * rng.uniform(0.3, 0.9)) for side in centre)
            cv2.ellipse(ink, centre, radii, 0, 0, sweep, value, one_of(rng, (-1, 3, 6)))
    return ink
