"""The patterns that a carrier needs in order to read one example of its codes."""

from __future__ import annotations

import re
import unicodedata
from typing import Sequence

from depot_core.errors import SettingsError
from waybill_sorter.carrier import Carrier, check_pattern
from waybill_sorter.grammar import HANZI, LONGEST_CODE, Grammar, is_hanzi


def tidy_code(text: str) -> str:
    """As a user typed it, perhaps with a Chinese keyboard."""
    code = " ".join(unicodedata.normalize("NFKC", text).upper().split())
    if len(code) > LONGEST_CODE or not re.fullmatch(r"\w(?:[\w -]*\w)?", _shape(code)):
        raise SettingsError(
            f"a code has up to {LONGEST_CODE} digits, letters and Chinese characters, "
            "with hyphens or spaces between them"
        )
    return code


def fits(pattern: str, code: str) -> bool:
    grammar = Grammar({"": [pattern]})
    # A pattern for the last cell of a row wants some cell before it.
    found = grammar.parse(code) or grammar.parse(f"CELL {code}")
    return found is not None and len(found.text) == len(code)


def pattern_for(code: str, name: str, carriers: Sequence[Carrier]) -> str:
    """The carrier's own if one fits, or else another's, or else the code's exact shape."""
    for carrier in sorted(carriers, key=lambda carrier: not carrier.is_named(name)):
        for pattern in carrier.patterns:
            if fits(pattern, code):
                return pattern
    return check_pattern(derived_pattern(code))


def derived_pattern(code: str) -> str:
    """One example shows no alternatives, so none is allowed. There are up to three segments."""
    shape = _shape(code)
    pieces = re.split(r"(-? -?)", shape)
    if len(pieces) != 5:
        pieces = re.split(r"([ -]+)", shape)
    if len(pieces) > 5:
        pieces[2:-2] = ["".join(pieces[2:-2])]
    pieces[::2] = [f"{{{segment}}}" for segment in pieces[::2]]
    return "".join(pieces)


def _shape(code: str) -> str:
    latin = re.sub(r"[0-9]", "9", re.sub(r"[A-Z]", "A", code))
    return "".join(HANZI if is_hanzi(one) else one if one in "9A -" else "?" for one in latin)
