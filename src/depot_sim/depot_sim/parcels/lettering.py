"""Lines of text as ink: uint8 pictures in which 255 is full cover."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from depot_core.arrays import Array
from depot_sim.parcels.chance import log_uniform, one_of
from depot_sim.parcels.fonts import Fonts
from depot_sim.world import Random

CAP = 32
"""The height of a digit in the pixels of a `Lettering`."""
ROW, BASELINE = 48, 40
_HANZI_SIZE = 42
_FIRST_WIDE_CHARACTER = "\u2460"


@dataclass(frozen=True)
class Lettering:
    """A line, cut to its ink at both ends, with its digits in the middle of `ROW`."""

    ink: Array
    spans: list[tuple[int, int]]
    """The columns of each character."""


@dataclass(frozen=True)
class Type:
    """A font and the way that it is set."""

    latin: Path
    chinese: Path
    tracking: int = 0
    space: int = 14
    pitch: int = 0
    """If not 0, every letter takes this width, as in the half-width letters of Chinese fonts."""
    weight: int = 0
    """Pixels added to each stroke."""

    @classmethod
    def random(cls, rng: Random, fonts: Fonts) -> Type:
        pitch = int(rng.integers(21, 27)) if rng.random() < 0.3 else 0
        tracking = int(rng.integers(-1, 4))
        space = pitch or int(rng.integers(10, 22)) + max(tracking, 0)
        if rng.random() < 0.17:
            space = int(log_uniform(rng, 24, 130))  # Each group stands in a cell of its own.
        weight = one_of(rng, (0, 0, 0, 0, 1, 1, 2))
        latin, chinese = one_of(rng, fonts.latin), one_of(rng, fonts.chinese)
        return cls(latin, chinese, tracking, space, pitch, weight)

    def set(self, text: str) -> Lettering:
        """`text` must start and end with ink."""
        ink = np.zeros((ROW, 64 * len(text) + self.space * text.count(" ") + 16), np.uint8)
        spans, pen = [], 8
        for character in text:
            if character == " ":
                spans.append((pen, pen + self.space))
                pen += self.space
                continue
            is_wide = character >= _FIRST_WIDE_CHARACTER
            font, pitch = (self.chinese, 0) if is_wide else (self.latin, self.pitch)
            glyph, left, advance = _glyph(font, character, pitch, self.weight)
            start, end = pen + left, pen + left + glyph.shape[1]
            np.maximum(ink[:, start:end], glyph, out=ink[:, start:end])
            spans.append((start, end))
            pen += advance + self.tracking
        first, last = spans[0][0], spans[-1][1]
        return Lettering(ink[:, first:last], [(a - first, b - first) for a, b in spans])


@functools.lru_cache(maxsize=None)
def _font(path: Path, is_wide: bool) -> ImageFont.FreeTypeFont:
    _, top, _, bottom = ImageFont.truetype(str(path), 200).getbbox("H", anchor="ls")
    size = _HANZI_SIZE if is_wide else round(200 * CAP / (bottom - top))
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)


@functools.lru_cache(maxsize=100_000)
def _glyph(path: Path, character: str, pitch: int, weight: int) -> tuple[Array, int, int]:
    """Its ink, the gap before that, and how far the pen moves on."""
    if weight:
        ink, left, advance = _glyph(path, character, pitch, 0)
        stroke = np.ones((weight + 1, weight + 1), np.uint8)
        return cv2.dilate(np.pad(ink, ((0, 0), (0, weight))), stroke), left, advance + weight // 2
    if pitch:
        ink = _glyph(path, character, 0, 0)[0]
        # Letters are squeezed to fit, hyphens stretched, and an O stays rounder than a zero.
        widest = pitch - (5 if character.isdigit() else 3)
        width = widest if character == "-" else min(ink.shape[1], widest)
        ink = cv2.resize(ink, (width, ROW), interpolation=cv2.INTER_AREA)
        return ink, (pitch - width) // 2, pitch
    font, margin = _font(path, character >= _FIRST_WIDE_CHARACTER), 8
    picture = Image.new("L", (72, ROW))
    ImageDraw.Draw(picture).text((margin, BASELINE), character, 255, font, anchor="ls")
    left, _, right, _ = picture.getbbox() or (margin, 0, margin + 1, 0)
    return np.array(picture)[:, left:right], left - margin, round(font.getlength(character))
