"""Examples for the code reader: one line among its neighbours, as roughly as a finder cuts it."""

from __future__ import annotations

import math
import re
import string
from dataclasses import replace

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from depot_sim.parcels import codes
from depot_sim.parcels.camera import Conditions, photograph
from depot_sim.parcels.chance import log_uniform, one_of, some_of
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.lettering import CAP, Type
from depot_sim.parcels.sheet import Sheet, bars, invented_logo
from depot_sim.parcels.surfaces import wrapping
from depot_sim.parcels.wear import Bend, paper_of
from depot_sim.world import Random
from depot_training.shards import Example
from waybill_sorter.alphabet import ALPHABET, HIDDEN, UPSIDE_DOWN, strip_around, symbol_of
from waybill_sorter.finder import OUTSIDE

LONGEST_TEXT = 28
# The line is 5 mm high and starts here, on a sheet that is this much larger on each side.
_HEIGHT, _LEFT, _TOP = 5.0, 22.0, 5.0
_ANY = string.digits * 3 + string.ascii_uppercase
_TOO_HIDDEN, _GONE = 0.33, 0.96
_WASHED_OUT = 238


def line_example(rng: Random, fonts: Fonts, width: int, height: int) -> Example:
    text, style = _text(rng), Type.random(rng, fonts)
    lettering, cap = style.set(text), log_uniform(rng, 8.5, 24)
    length = lettering.ink.shape[1] * _HEIGHT / CAP * rng.uniform(0.72, 1.15)
    sheet = Sheet(length + 2 * _LEFT, _HEIGHT + 2 * _TOP, cap / _HEIGHT)
    line = sheet.write(lettering.ink, _LEFT, _TOP, length, _HEIGHT)
    own_ink = sheet.ink.astype(np.float32)
    spans = np.array(lettering.spans) * line.width / lettering.ink.shape[1] + line.bounds[0] + 0.5
    _print_neighbours(rng, fonts, sheet, length)
    if " " in text and rng.random() < 0.15:
        at = spans[text.rindex(" ")].mean() / sheet.px_per_mm
        sheet.rule(at, 0, at, sheet.height, rng.uniform(0.1, 0.3))

    paper = paper_of(rng, sheet.ink, sheet.px_per_mm, 0.25)
    rows, columns = paper.shape
    covered = _covers(rng, line, paper.shape)
    if covered.any():
        textured = wrapping(rng, columns, rows, sheet.px_per_mm)[0]
        covers: tuple[Array | int, ...] = (textured, textured, OUTSIDE, int(rng.integers(190)))
        paper = np.where(covered, one_of(rng, covers), paper)
    bend = Bend(
        rng,
        columns,
        rows,
        sheet.px_per_mm,
        one_of(rng, (0, 0.15, 0.4, 0.7)),
        one_of(rng, (0, 0.03, 0.09)),
    )
    seen = TurnedBox.from_corners(bend.moved(line.corners))
    strip = strip_around(_misplaced(rng, seen))
    conditions = Conditions(
        (0.3, 0.07 * cap + 0.2), 0.28 * cap, (0.5, one_of(rng, (1.2, 1.2, 2.0))), 0.75, 7
    )
    picture = photograph(rng, bend.apply(paper, cv2.BORDER_REPLICATE), conditions)

    ends = [strip.x - strip.width / 2, strip.x + strip.width / 2]
    bent = np.arange(columns) + (seen.x - line.x)
    covered |= (bent < ends[0]) | (bent > ends[1])
    character = np.ones((round(cap * 0.6),) * 2, np.uint8)
    covered |= cv2.erode(picture, character) > _WASHED_OUT
    spelled = legible(text, spans, own_ink, covered)
    if rng.random() < 0.05 and len(spelled) > 5:
        strip, spelled = strip.turned(2), UPSIDE_DOWN
    indices = [ALPHABET.index(symbol) for symbol in spelled.ljust(LONGEST_TEXT, ALPHABET[0])]
    return {"image": strip.cut_out(picture, width, height), "text": np.array(indices, np.uint8)}


def _text(rng: Random) -> str:
    """Near misses and nonsense as well as codes, so that it reads and does not guess."""
    kind = rng.random()
    if kind < 0.65:
        carrier = one_of(rng, codes.shipped_carriers())
        text = codes.printed_row(rng, carrier, codes.random_code(rng, carrier))
        if rng.random() < 0.5:
            text = "".join(codes.hanzi(rng, 1, 1) if c > "\u3400" else c for c in text)
        for _ in range(rng.integers(1, 4) * (kind < 0.3)):
            at = rng.integers(len(text) + 1)
            text = text[:at] + some_of(rng, _ANY + "-- ", 0, 1) + text[at + rng.integers(2) :]
    elif kind < 0.93:
        groups = [
            some_of(rng, _ANY, 1, 5) if rng.random() < 0.93 else codes.hanzi(rng, 1, 3)
            for _ in range(rng.integers(2, 6))
        ]
        text = "".join(group + one_of(rng, ("-", "-", " ", " ", "- ")) for group in groups)[
            :22
        ].strip("- ")
    else:
        text = codes.small_print(rng)[:20]
    return " ".join(text[:LONGEST_TEXT].split())


def _print_neighbours(rng: Random, fonts: Fonts, sheet: Sheet, length: float) -> None:
    style = Type.random(rng, fonts)
    for side in (-1, 1):
        gap, kind = rng.uniform(0.5, 3), rng.random()
        tall = rng.uniform(1.3, 4.5)
        top = _TOP + _HEIGHT + gap if side > 0 else _TOP - gap - tall
        left = _LEFT + rng.uniform(-12, length * 0.5)
        if rng.random() < 0.35:
            y = _TOP + _HEIGHT / 2 + side * (_HEIGHT / 2 + gap * rng.uniform(0, 1))
            sheet.rule(0, y, sheet.width, y, rng.uniform(0.1, 0.45))
        if kind < 0.2:
            sheet.stamp(
                bars(codes.digits(rng, 12, 15)), left, top - 5 * (side < 0), length * 0.9, tall + 5
            )
        elif kind < 0.55:
            sheet.text(style, codes.small_print(rng), left, top + side * tall * 0.1, tall)
        elif kind < 0.63:
            # Preprinted artwork, which the printer's own print can run into.
            shift = -side * rng.uniform(0, gap + 0.9) - 3 * (side < 0)
            sheet.stamp(invented_logo(rng, fonts), left, top + shift, rng.uniform(10, 25), tall + 3)
        gap, kind = rng.uniform(0.6, 9), rng.random()
        left = _LEFT + length + gap if side > 0 else _LEFT - gap
        if kind < 0.2:
            sheet.rule(left, 0, left, sheet.height, rng.uniform(0.1, 0.45))
        elif kind < 0.28:
            sideways = np.rot90(style.set(codes.digits(rng, 12, 12)).ink, side).copy()
            wide = rng.uniform(1.6, 3)
            sheet.stamp(sideways, left - wide * (side < 0), -1, wide, sheet.height + 2)
        elif kind < 0.38:
            beside = one_of(
                rng,
                (
                    invented_logo(rng, fonts),
                    bars("123456789").T.copy(),
                    np.full((1, 1), 255, np.uint8),
                ),
            )
            sheet.stamp(
                beside,
                left + side * 3 - 14 * (side < 0),
                rng.uniform(-6, 2),
                14,
                rng.uniform(10, 16),
            )


def _covers(rng: Random, line: TurnedBox, shape: tuple[int, ...]) -> Array:
    """Where there is no paper: beyond the label's edges, and under whatever lies on it."""
    covered = np.zeros(shape, np.uint8)
    cap, is_tight = line.height, rng.random() < 0.1

    def cover(x: float, y: float, width: float, height: float, angle: float) -> None:
        corners = TurnedBox(x, y, width, height, angle).corners
        cv2.fillConvexPoly(covered, np.rint(corners).astype(np.int32), 1)

    for quarter in range(4):
        if is_tight or rng.random() < (0.08 if quarter % 2 else 0.35):
            gap = rng.uniform(-0.08, 0.5) if quarter % 2 or is_tight else rng.uniform(0, 1.6)
            angle = quarter * math.pi / 2
            reach = (cap if quarter % 2 else line.width) / 2 + gap * cap + 500
            cover(
                line.x + reach * math.cos(angle),
                line.y + reach * math.sin(angle),
                1000,
                1000,
                angle,
            )
    kind, side = rng.random(), one_of(rng, (-1, 1))
    if kind < 0.06:
        angle, x = (
            rng.normal(0, 0.5),
            line.x + side * (line.width / 2 - rng.uniform(-0.3, 2.2) * cap),
        )
        cover(
            x + side * 500 * math.cos(angle),
            line.y + side * 500 * math.sin(angle),
            1000,
            1000,
            angle,
        )
    elif kind < 0.12:
        y = line.y + side * cap * (1.5 - rng.uniform(-0.1, 0.36))
        cover(
            line.x + rng.uniform(-0.5, 0.5) * line.width,
            y,
            rng.uniform(1, 9) * cap,
            2 * cap,
            rng.normal(0, 0.02),
        )
    elif kind < 0.14:
        x, y = line.centre + rng.uniform(-0.5, 0.5, 2) * (line.width, 2 * cap)
        cover(x, y, rng.uniform(0.3, 2) * cap, rng.uniform(0.3, 2) * cap, rng.uniform(0, math.pi))
    return covered > 0


def _misplaced(rng: Random, line: TurnedBox) -> TurnedBox:
    cap = line.height
    beyond = rng.normal(0, 0.3, 2)
    for end in range(2):
        kind = rng.random()
        if kind < 0.2:
            beyond[end] = rng.uniform(0, 3) if kind > 0.04 else -rng.uniform(0.5, 2.5)
    return replace(
        line,
        x=line.x + (beyond[1] - beyond[0]) / 2 * cap,
        y=line.y + rng.normal(0, 0.085) * cap,
        width=max(line.width + beyond.sum() * cap, cap),
        height=cap * math.exp(rng.normal(0.03, 0.12)),
        angle=line.angle + rng.normal(0, 0.27) * cap / max(line.width, 4 * cap),
    )


def legible(text: str, spans: Array, ink: Array, covered: Array) -> str:
    """The text as it can be read: what is wholly gone from either end leaves no trace."""
    total, lost = (np.concatenate([[0], part.sum(0).cumsum()]) for part in (ink, ink * covered))
    start, end = np.floor(spans[:, 0]).astype(int), np.ceil(spans[:, 1]).astype(int)
    shares = (lost[end] - lost[start]) / np.maximum(total[end] - total[start], 1)
    gone = "_"
    spelled = "".join(
        symbol_of(character)
        if share < _TOO_HIDDEN or character == " "
        else HIDDEN
        if share < _GONE
        else gone
        for character, share in zip(text, shares)
    )
    return re.sub(f" ?[{HIDDEN}{gone}][{HIDDEN}{gone} ]*", HIDDEN, spelled.strip(f"{gone} "))
