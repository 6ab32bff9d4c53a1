"""A waybill as it leaves the printer: a carrier's layout or an invented one, filled with print."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Callable

import numpy as np

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from depot_sim.parcels import codes, filler
from depot_sim.parcels.chance import log_uniform, one_of
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.lettering import CAP, Type
from depot_sim.parcels.sheet import Sheet, bars, invented_logo
from depot_sim.world import Random
from waybill_sorter.carrier import Carrier, Layout
from waybill_sorter.grammar import SortCode

_SIZES = (
    ((76, 130),) * 5 + ((100, 180),) * 2 + ((100, 150), (100, 113), (100, 70), (105, 75), (100, 60))
)


@dataclass(frozen=True)
class LabelTruth:
    """What is on a label, and where, in pixels."""

    code: SortCode
    carrier: str
    tracking_number: str
    box: TurnedBox
    line: TurnedBox
    logos: tuple[TurnedBox, ...] = ()
    barcodes: tuple[TurnedBox, ...] = ()
    other_lines: tuple[TurnedBox, ...] = ()
    """Large letters and digits that are no sort code."""

    def mapped(self, matrix: Array) -> LabelTruth:
        """Through a 2x3 affine map."""
        return self.with_each_box(lambda box: box.mapped(matrix))

    def with_each_box(self, change: Callable[[TurnedBox], TurnedBox]) -> LabelTruth:
        return replace(
            self,
            box=change(self.box),
            line=change(self.line),
            logos=tuple(map(change, self.logos)),
            barcodes=tuple(map(change, self.barcodes)),
            other_lines=tuple(map(change, self.other_lines)),
        )


@dataclass(frozen=True)
class PrintedLabel:
    """Upright and flat. In `ink`, 255 is full cover."""

    ink: Array
    px_per_mm: float
    truth: LabelTruth


def print_label(
    rng: Random,
    fonts: Fonts,
    px_per_mm: float,
    carrier: Carrier | None = None,
    code: SortCode | None = None,
    layout: Layout | None = None,
) -> PrintedLabel:
    """What is not given is drawn at random. A carrier with no layout gets an invented one."""
    carrier = carrier or one_of(rng, codes.shipped_carriers())
    code = code or codes.random_code(rng, carrier)
    layout = layout or (
        one_of(rng, carrier.layouts) if carrier.layouts else invent_layout(rng, fonts)
    )
    sheet = Sheet(*layout.size, px_per_mm)
    number = (
        one_of(rng, ("", "", "YT", "JT", "SF")) + one_of(rng, "3457") + codes.digits(rng, 11, 14)
    )
    logos = tuple(sheet.stamp(255 - layout.logo_picture, *_place(box)) for box in layout.logos)
    barcode = sheet.stamp(bars(number), *_place(layout.barcode))
    line = _print_code(
        rng, sheet, Type.random(rng, fonts), codes.printed_row(rng, carrier, code), layout.code
    )
    side_barcodes, other_lines = filler.fill(rng, sheet, fonts, layout, number)
    box, barcodes = TurnedBox.around(sheet.ink), (barcode, *side_barcodes)
    truth = LabelTruth(code, carrier.name, number, box, line, logos, barcodes, other_lines)
    return PrintedLabel(sheet.ink, px_per_mm, truth)


def cut_to_code(rng: Random, label: PrintedLabel) -> PrintedLabel:
    """Only the strip that holds the code, as in a photo that was cropped to it."""
    line = label.truth.line
    margins = rng.uniform((0.05, 0.15, 0.05, 0.15), (1.2, 0.9, 1.2, 0.9)) * line.height
    left, top, right, bottom = np.maximum(line.bounds + margins * (-1, -1, 1, 1), 0).astype(int)
    ink = label.ink[top : bottom + 2, left : right + 2]
    line = replace(line, x=line.x - left, y=line.y - top)
    bare = replace(label.truth, logos=(), barcodes=(), other_lines=())
    return replace(label, ink=ink, truth=replace(bare, box=TurnedBox.around(ink), line=line))


def invent_layout(rng: Random, fonts: Fonts) -> Layout:
    """A logo at the top left, then the code and the barcode in either order."""
    width, height = one_of(rng, _SIZES)
    logo = invented_logo(rng, fonts)
    aspect = logo.shape[1] / logo.shape[0]
    logo_height = min(rng.uniform(5, 10), width * 0.45 / aspect)
    left, y = rng.uniform(1.5, 5), rng.uniform(1.5, 4)
    tops = [y]
    has_logo = rng.random() < 0.8
    y += (logo_height if has_logo else rng.uniform(0, 8)) + rng.uniform(0.5, 7)
    y += rng.uniform(0, 0.12 * height) * (rng.random() < 0.2)
    cap = width * log_uniform(rng, 0.034, 0.115 if height > width else 0.07)
    boxes = {}
    for name in rng.permutation(["code", "barcode"]):
        tall = cap if name == "code" else rng.uniform(7, 17)
        wide = (
            min(cap * rng.uniform(11, 19), width - 4)
            if name == "code"
            else width * rng.uniform(0.55, 0.9)
        )
        boxes[name] = _box(rng.uniform(2, width - 2 - wide + 1e-6), y, wide, tall)
        y += tall + (0.3 * cap + 3 * (name == "barcode")) + rng.uniform(0.3, 3)
        y += rng.uniform(3, 0.3 * (height - 45) + 3) * (rng.random() < 0.45)
    bottom = max(box.bounds[3] for box in boxes.values()) + 4
    if height > 140:
        tops.append(max(height * rng.uniform(0.62, 0.7), bottom))
    logos = tuple(_box(left, top, logo_height * aspect, logo_height) for top in tops if has_logo)
    return Layout(
        (width, max(height, math.ceil(bottom))), logos, boxes["barcode"], boxes["code"], 255 - logo
    )


def _print_code(rng: Random, sheet: Sheet, style: Type, row: str, cell: TurnedBox) -> TurnedBox:
    left, top, room, cap = _place(cell)
    ink = style.set(row).ink
    width = ink.shape[1] * cap / CAP * rng.uniform(0.85, 1.1)
    # Too long a code is first condensed, and then set smaller.
    smaller = min(room / (0.8 * width), 1)
    width = min(width, room)
    left += (room - width) * rng.random()
    line = sheet.write(ink, left, top + cap * (1 - smaller) / 2, width, cap * smaller)
    if rng.random() < 0.07:
        sheet.reverse(
            line.resized(line.width + line.height * rng.uniform(0.6, 4), line.height * 1.6)
        )
    return line


def _place(box: TurnedBox) -> tuple[float, float, float, float]:
    return box.x - box.width / 2, box.y - box.height / 2, box.width, box.height


def _box(left: float, top: float, width: float, height: float) -> TurnedBox:
    return TurnedBox(left + width / 2, top + height / 2, width, height)
