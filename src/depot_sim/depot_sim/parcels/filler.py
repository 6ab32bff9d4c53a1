"""The rest of a label's print, in the room that its layout leaves: the reader's distractions."""

from __future__ import annotations

import numpy as np

from depot_core.turned_box import TurnedBox
from depot_sim.parcels import codes
from depot_sim.parcels.chance import one_of
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.lettering import CAP, Type
from depot_sim.parcels.sheet import Sheet, bars, matrix_code
from depot_sim.world import Random
from waybill_sorter.carrier import Layout


def fill(
    rng: Random, sheet: Sheet, fonts: Fonts, layout: Layout, number: str
) -> tuple[tuple[TurnedBox, ...], tuple[TurnedBox, ...]]:
    """Returns the barcodes that it added, and the large lines of letters and digits."""
    printer = _Printer(rng, sheet, fonts)
    printer.surround(layout, number)
    clear = layout.code.height * 0.22
    taken = sorted(
        [
            (layout.code.bounds[1] - clear, layout.code.bounds[3] + clear),
            (layout.barcode.bounds[1], layout.barcode.bounds[3] + 3.2),
            *((logo.bounds[1], logo.bounds[3]) for logo in layout.logos),
            (sheet.height - 2, sheet.height),
        ]
    )
    free_from = 2.0
    for top, bottom in taken:
        printer.fill_band(free_from + 0.3, top, number)
        free_from = max(free_from, bottom)
    return tuple(printer.barcodes), tuple(printer.lines)


class _Printer:
    def __init__(self, rng: Random, sheet: Sheet, fonts: Fonts) -> None:
        self.rng, self.sheet = rng, sheet
        self.small, self.large = Type.random(rng, fonts), Type.random(rng, fonts)
        self.ruling = one_of(rng, (0, 0.1, 0.15, 0.3, 0.4))
        self.is_tabular = rng.random() < (0.6 if sheet.width > sheet.height else 0.15)
        self.margin = rng.uniform(1.5, 5)
        self.barcodes: list[TurnedBox] = []
        self.lines: list[TurnedBox] = []

    def surround(self, layout: Layout, number: str) -> None:
        """What belongs beside the logos, the barcode and the code, and along the edges."""
        rng, sheet = self.rng, self.sheet
        for logo in layout.logos:
            _, top, right, _ = logo.bounds
            if rng.random() < 0.5:
                at = right + rng.uniform(3, 8)
                sheet.text(self.small, codes.small_print(rng), at, top + 1, 1.5, sheet.width - 16)
            if rng.random() < 0.7:
                self._tag(sheet.width - rng.uniform(13, 17), top, min(logo.height, 7))
        left, _, right, bottom = layout.barcode.bounds
        at = left + (right - left) * rng.uniform(0.05, 0.3)
        sheet.text(self.small, number, at, bottom + 0.6, rng.uniform(1.4, 2.5), right)
        _, top, _, bottom = layout.code.bounds
        gap = layout.code.height * rng.uniform(0.15, 0.4)
        for y in (top - gap, bottom + gap) if self.ruling else ():
            sheet.rule(1, y, sheet.width - 1, y, self.ruling)
        if self.ruling and rng.random() < 0.4:
            sheet.rule(
                1.2, top - gap, sheet.width - 1.2, sheet.height * rng.uniform(0.7, 1), self.ruling
            )
        if rng.random() < 0.25:
            ink = self.small.set(f"{number}  *  {number}   *  {number}").ink
            length = ink.shape[1] * 1.5 / CAP
            sheet.stamp(np.rot90(ink).copy(), -0.2, rng.uniform(0, 20), 2.1, length)
            sheet.stamp(
                np.rot90(ink, -1).copy(), sheet.width - 1.9, rng.uniform(0, 20), 2.1, length
            )

    def fill_band(self, top: float, bottom: float, number: str) -> None:
        rng, sheet = self.rng, self.sheet
        left, right = self.margin, sheet.width - self.margin
        if bottom - top > 50 and rng.random() < 0.65:
            wide, long = rng.uniform(8, 13), rng.uniform(32, 48)
            on_the_right = rng.random() < 0.8
            at = right - wide if on_the_right else left
            upright = sheet.stamp(bars(number).T.copy(), at, top + 1, wide, long)
            self.barcodes.append(upright.turned(1))
            left, right = (left, at - 3) if on_the_right else (at + wide + 3, right)
        is_sparse = rng.random() < 0.3
        while bottom - top > 2:
            if is_sparse and rng.random() < 0.4:
                top += rng.uniform(3, 20)
                continue
            top += self._row(left, right, top, bottom - top)
            if self.ruling and top < bottom and rng.random() < 0.3:
                sheet.rule(left - 1, top, right + 1, top, self.ruling)
                top += 0.6

    def _row(self, left: float, right: float, top: float, room: float) -> float:
        """Print one row, and return its height."""
        rng, sheet, kind = self.rng, self.sheet, self.rng.random()
        if self.is_tabular and kind > 0.5 and room > 4:
            return self._cells(left, right, top, min(rng.uniform(2.3, 3.6), room / 1.4))
        if kind < 0.17 and room > 7:
            cap = rng.uniform(3, 5.2)
            if rng.random() < 0.5:
                left = self._tag(left, top + 0.5, cap * 1.2, 1) + 1
            place = (
                codes.hanzi(rng, 2, 4) + one_of(rng, ("-", "-B", " ", "")) + codes.hanzi(rng, 1, 6)
            )
            sheet.text(
                self.large,
                place + codes.digits(rng, 0, 3) * (kind < 0.04),
                left,
                top + 1,
                cap,
                right,
            )
            return cap * 1.4 + 0.6
        if kind < 0.21 and room > 8:
            cap, at = rng.uniform(3.2, 6), rng.uniform(left, (left + right) / 2)
            self.lines.append(
                sheet.text(self.large, codes.short_code(rng), at, top + 1, cap, right)
            )
            return cap + 2
        if kind < 0.5 and 11 < room < 22:
            side = rng.uniform(8, min(room, 15))
            advert = codes.hanzi(rng, 2, 4) + codes.digits(rng, 0, 2) + codes.hanzi(rng, 1, 1)
            sheet.text(self.large, advert, left, top + side * 0.2, side * 0.6, right - side - 1)
            sheet.stamp(matrix_code(rng), right - side, top, side, side)
            return side + 1
        cap = min(rng.uniform(1.3, 2.9), room / 1.4)
        at = left + rng.exponential(5) * (kind > 0.8)
        sheet.text(self.small, codes.small_print(rng), at, top + cap * 0.25, cap, right)
        return cap * rng.uniform(1.45, 2)

    def _cells(self, left: float, right: float, top: float, cap: float) -> float:
        """A row of a close table, in print almost as large as a small code's."""
        rng, sheet, height = self.rng, self.sheet, cap * 1.4
        while left < right - 8:
            text = codes.hanzi(rng, 2, 10) if rng.random() < 0.7 else codes.short_code(rng)
            end = (
                left
                + sheet.text(self.large, text, left, top + cap * 0.2, cap, right).width
                / sheet.px_per_mm
            )
            end += rng.uniform(0.5, 5)
            sheet.rule(left - 0.5, top, min(end, right), top + height, 0.15)
            left = end + 0.5
        return height

    def _tag(self, left: float, top: float, height: float, characters: int = 2) -> float:
        """A word that is plain, boxed or reversed. Returns its right edge."""
        ink = self.large.set(codes.hanzi(self.rng, characters, characters)).ink
        ink = np.pad(ink, ((0, 0), (4, 4)))
        width, kind = height * ink.shape[1] / ink.shape[0], self.rng.random()
        self.sheet.stamp(255 - ink if kind < 0.3 else ink, left, top, width, height)
        if kind > 0.65:
            self.sheet.rule(left, top, left + width, top + height, 0.25)
        return float(left + width)
