"""What the code reader's network is shown and what it can say. Training shares this."""

from __future__ import annotations

import string

from depot_core.turned_box import TurnedBox
from waybill_sorter.grammar import HANZI, is_hanzi

OTHER = "*"
"""A character that no code holds."""
HIDDEN = "~"
"""Characters that are partly covered or cut."""
UPSIDE_DOWN = "^"
"""All that it says of a line that is the wrong way up."""
_SPELLED = string.digits + string.ascii_uppercase + "- "
ALPHABET = "_" + _SPELLED + HANZI + OTHER + HIDDEN + UPSIDE_DOWN
"""The first is CTC's blank."""


def symbol_of(character: str) -> str:
    if character in _SPELLED:
        return character
    return HANZI if is_hanzi(character) else OTHER


def strip_around(line: TurnedBox, margin: float = 0.8) -> TurnedBox:
    """What is cut out to read a line whose box is as high as its digits. `margin` is in those."""
    return line.resized(line.width + 2 * margin * line.height, line.height * 1.8)
