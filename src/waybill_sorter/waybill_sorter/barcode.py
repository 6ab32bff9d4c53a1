"""The tracking number in a label's Code 128 barcode."""

from __future__ import annotations

import re

import cv2
import numpy as np
import zxingcpp

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox

_MARGIN = 0.12
"""Of the width, at each end: the box may be short, and the decoder needs the quiet zones."""
_TIGHT_MARGINS = (0.03, 0.008)
"""Labels print rules and text inside the quiet zones, which must then be cleared."""
_VERSIONS = 2 + len(_TIGHT_MARGINS)
_ROWS = 6
"""The decoder wants two to agree, which guards the weak check character."""
_NARROWEST = 100
"""Pixels. The shortest tracking number has as many modules."""
_WIDEST = 1200
# JD appends which parcel of how many this is.
_TRACKING_NUMBER = re.compile(r"([A-Z]{0,4}([0-9]{9,16})[A-Z]{0,2})(?:-[0-9]{1,3}-[0-9]{1,3}-?)?")
# A carrier's relay number is a mobile number and an extension.
_MOBILE_NUMBER = re.compile(r"(?:0{0,2}86|0)?1[3-9][0-9]{9}(?:[0-9]{4})?")


def tracking_number(grey: Array, barcode: TurnedBox) -> str | None:
    """None unless it decodes, and to such a number. The box's width runs across the bars."""
    if barcode.width < _NARROWEST:
        return None
    found = zxingcpp.read_barcode(
        _scan_lines(grey, barcode),
        formats=zxingcpp.BarcodeFormat.Code128,
        try_rotate=False,
        try_downscale=False,
        binarizer=zxingcpp.Binarizer.GlobalHistogram,
    )
    number = _TRACKING_NUMBER.fullmatch(found.text) if found else None
    return number[1] if number and not _MOBILE_NUMBER.fullmatch(number[2]) else None


def _scan_lines(grey: Array, barcode: TurnedBox) -> Array:
    """Lines across the bars, in several versions: as seen, sharpened, and with the ends cleared."""
    box = barcode.resized(barcode.width * (1 + 2 * _MARGIN), barcode.height * 0.8)
    # Twice as fine as the image, since the decoder counts whole pixels. Rows are not averaged,
    # which would smear bars that perspective slants.
    size = min(round(2 * box.width), _WIDEST), _ROWS * _VERSIONS
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    seen = cv2.warpAffine(grey, box.from_patch(*size), size, flags=flags, borderValue=255)
    # Each version has rows of its own, so that two which agree are two witnesses.
    plain, soft, *crowded = (seen[first::_VERSIONS] for first in range(_VERSIONS))
    sharpened = cv2.addWeighted(soft, 2, cv2.blur(soft, (max(size[0] // 140 * 2 + 1, 7), 1)), -1, 0)
    for rows, kept in zip(crowded, _TIGHT_MARGINS):
        ends = round(size[0] * (_MARGIN - kept) / (1 + 2 * _MARGIN))
        rows[:, :ends] = rows[:, -ends:] = rows.max()
    return np.vstack([plain, sharpened, *crowded])
