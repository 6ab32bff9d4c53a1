"""Where exactly a line of print lies, by its pixels."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from depot_core.turned_box import TurnedBox
from waybill_sorter.finder import Pyramid

_ROWS = 12
"""Samples in a line's height."""
_PIECES = 6
_HEIGHTS = np.array([9, 10, 11, 12, 13, 14])
_MOST_SHIFT = 5


def between(line: TurnedBox, strip: TurnedBox, span: tuple[float, float]) -> TurnedBox:
    """The line that ends in the characters at these shares of a strip around it."""
    first, last = span
    x, y = line.centre + ((first + last) / 2 - 0.5) * strip.width * line.axes[0]
    return replace(line, x=float(x), y=float(y), width=(last - first) * strip.width + line.height)


def may_be_white_on_black(image: Pyramid, line: TurnedBox) -> bool:
    """Strokes cover less of a line than their ground does, unless they are bold and blurred."""
    patch = image.cut_out(line.resized(0.8 * line.width, 1.2 * line.height), 96, 12)
    dark, usual, light = np.sort(patch, None)[
        [patch.size // 20, patch.size // 2, -patch.size // 20]
    ].tolist()
    return bool(usual - dark < 0.6 * (light - dark))


def with_cell_before(line: TurnedBox) -> TurnedBox:
    """Lengthened to the left, over a table's cell that is a little wider than its own text."""
    added = 1.3 * line.width
    x, y = line.centre - added / 2 * line.axes[0]
    return replace(line, x=float(x), y=float(y), width=line.width + added)


def straightened(image: Pyramid, line: TurnedBox) -> TurnedBox:
    """Moved, turned and sized onto the band that upright strokes fill, with paper around it."""
    columns = _PIECES * max(round(line.width / line.height * _ROWS / _PIECES), 2)
    patch = image.cut_out(line.resized(line.width, 3 * line.height), columns, 3 * _ROWS)
    strokes = np.abs(cv2.Sobel(patch, cv2.CV_32F, 1, 0)).reshape(3 * _ROWS, _PIECES, -1).mean(2)
    # Bars have stronger strokes than any text, and must not draw the band to themselves.
    strokes = np.minimum(strokes, np.median(strokes[_ROWS : 2 * _ROWS]))
    above = np.vstack([np.zeros(_PIECES), strokes.cumsum(0)])
    shifts = np.arange(-_MOST_SHIFT, _MOST_SHIFT + 1)
    height, left, right = (part.ravel() for part in np.meshgrid(_HEIGHTS, shifts, shifts))
    along, pieces = (np.arange(_PIECES) + 0.5) / _PIECES, np.arange(_PIECES)
    middle = 1.5 * _ROWS + left[:, None] + (right - left)[:, None] * along
    top = np.rint(middle - height[:, None] / 2).astype(int)
    bottom = top + height[:, None]
    edges = sum(
        sign * (2 * above[edge, pieces] - above[edge - 2, pieces] - above[edge + 2, pieces])
        for sign, edge in ((-1, top), (1, bottom))
    )
    best, unit = int(np.sum(edges, 1).argmax()), line.height / _ROWS
    x, y = line.centre + (left[best] + right[best]) / 2 * unit * line.axes[1]
    turn = math.atan2((right[best] - left[best]) * unit, line.width)
    return TurnedBox(float(x), float(y), line.width, float(height[best] * unit), line.angle + turn)


def is_clear_beyond(image: Pyramid, line: TurnedBox, side: int, gap: float) -> bool:
    """Whether blank paper follows the left (-1) or the right (1) end for `gap` line heights."""
    ink, paper = np.percentile(image.cut_out(line, 96, 8), (5, 75))
    x, y = line.centre + side * (line.width / 2 + 0.6 * line.height) * line.axes[0]
    zone = TurnedBox(float(x), float(y), 2 * line.height, 0.8 * line.height, line.angle)
    is_blank = image.cut_out(zone, 2 * _ROWS, 6).min(0) > paper - 0.4 * (paper - ink)
    needed = math.ceil(gap * _ROWS)
    return bool(np.convolve(is_blank, np.ones(needed), "valid").max() == needed)
