"""The tracking number in a label's Code 128 barcode."""

from __future__ import annotations

import re

import zxingcpp

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox

_MARGIN = 0.12
"""Of the width, at each end: the box may be short, and the decoder needs the quiet zones."""
_ROWS = 8
"""The decoder wants two to agree, which guards the weak check character."""
_NARROWEST = 100
"""Pixels. The shortest tracking number has as many modules."""
_WIDEST = 1000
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
    box = barcode.resized(barcode.width * (1 + 2 * _MARGIN), barcode.height * 0.7)
    # Twice as fine as the image, since the decoder counts whole pixels.
    width = min(round(2 * box.width), _WIDEST)
    return box.cut_out(grey, width, _ROWS, 255)
