"""Labels by their colour: white rectangles with print on them.

It misses a label on a white bag, under warm light, or on a pale carton before a monochrome camera.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox

GROWTH = 1.5
"""How much wider and higher than a region its crop is."""

_MOST_SATURATION = 30
_LEAST_VALUE = 90
_SPECK, _PRINT, _GLARE = (np.ones((side, side), np.uint8) for side in (3, 5, 13))
_LEAST_AREA, _MOST_AREA = 0.004, 0.9
"""As shares of the picture."""
_LEAST_FILL = 0.75
_MOST_ASPECT = 2.6
_INK_DEPTH = 25
"""Grey levels by which print is darker than the paper next to it."""
_LEAST_INK = 0.12


def white_regions(pixels: Array) -> list[TurnedBox]:
    """Not grown, the largest first. `pixels` is grey or BGR, and about 400 wide."""
    if pixels.ndim == 2:
        value, white = pixels, cv2.threshold(pixels, _LEAST_VALUE - 1, 255, cv2.THRESH_BINARY)[1]
    else:
        hsv = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)
        value = cv2.extractChannel(hsv, 2)
        limits = np.array([[0, 0, _LEAST_VALUE], [255, _MOST_SATURATION, 255]])
        white = cv2.inRange(hsv, *limits)
    white = cv2.morphologyEx(white, cv2.MORPH_OPEN, _SPECK)
    white = cv2.morphologyEx(white, cv2.MORPH_CLOSE, _SPECK)
    # Streaks on a bag cling to the label. They can only be cut off once its print is filled in.
    white = cv2.morphologyEx(white, cv2.MORPH_OPEN, _GLARE)
    regions = []
    for outline in cv2.findContours(white, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        area = cv2.contourArea(outline)
        if not _LEAST_AREA <= area / white.size <= _MOST_AREA:
            continue
        box = _rectangle(outline)
        is_shaped = area >= _LEAST_FILL * box.area and box.height <= _MOST_ASPECT * box.width
        if is_shaped and _is_printed(value, box):
            regions.append(box)
    return sorted(regions, key=lambda box: -box.area)


def _rectangle(outline: Array) -> TurnedBox:
    """Its width is the shorter side, as a label's is."""
    (x, y), (width, height), degrees = cv2.minAreaRect(outline)
    # An outline runs through the centres of the outermost pixels.
    box = TurnedBox(x, y, width + 1, height + 1, math.radians(degrees))
    return box.turned(1) if width > height else box


def _is_printed(value: Array, box: TurnedBox) -> bool:
    # At one size for all, a white bag's small label counts for little.
    inside = box.resized(0.9 * box.width, 0.9 * box.height).cut_out(value, 40, 64)
    ink = cv2.morphologyEx(inside, cv2.MORPH_BLACKHAT, _PRINT) >= _INK_DEPTH
    return bool(np.count_nonzero(ink) >= _LEAST_INK * ink.size)
