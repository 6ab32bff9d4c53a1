"""What a carrier's sort codes look like, as patterns such as `{999A?} {A999-99} {XX}`.

`9` is a digit, `A` a capital letter, `X` either, and `汉` a Chinese character. Hyphens and spaces
stand for themselves, `?` makes what precedes it optional, and braces mark the segments. A pattern
that starts with `... ` is the last cell of its row: another cell must stand before it.
"""

from __future__ import annotations

import itertools
import re
import string
from collections import defaultdict
from dataclasses import dataclass
from typing import Mapping, Sequence

from depot_core.errors import SettingsError

HANZI = "汉"
"""In a pattern, and in what the code reader returns, any Chinese character."""
AFTER_A_CELL = "... "
LONGEST_CODE = 24
_SHORTEST_CELL = 4
_MOST_OPTIONAL = 8
_TOKEN = r"[9AX汉 -]\??"
_PATTERN = re.compile(rf"(?:[ -]\??)*(?:\{{(?:{_TOKEN})+\}}(?:[ -]\??)*)+")
# Where only a digit may stand, these letters can be nothing else.
_AS_DIGIT = {"O": "0", "I": "1"}
_ALLOWED = {
    "9": frozenset(string.digits) | frozenset(_AS_DIGIT),
    "A": frozenset(string.ascii_uppercase),
    "X": frozenset(string.digits + string.ascii_uppercase),
    "-": frozenset("-"),
    " ": frozenset(" "),
}


def is_hanzi(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"


@dataclass(frozen=True)
class SortCode:
    """A code that fits a grammar."""

    text: str
    """As printed."""
    segments: tuple[str, ...]
    carriers: tuple[str, ...] = ()
    """Those whose grammar it fits."""


@dataclass(frozen=True)
class Form:
    """One way to fill in a pattern's options: a symbol for each character."""

    symbols: str
    segments: tuple[tuple[int, int], ...]
    after_a_cell: bool

    def allows(self, text: str, start: int = 0) -> bool:
        """Whether `text` may stand in this form from `start` on."""
        return all(
            is_hanzi(character) if symbol == HANZI else character in _ALLOWED[symbol]
            for symbol, character in zip(self.symbols[start:], text)
        )


def forms_of(pattern: str) -> list[Form]:
    """Every form of a pattern. Raises `SettingsError` if it is none."""
    after_a_cell = pattern.startswith(AFTER_A_CELL)
    body = pattern[len(AFTER_A_CELL) :] if after_a_cell else pattern
    if not _PATTERN.fullmatch(body):
        raise SettingsError(
            f"'{pattern}' is no pattern: write segments in braces, from 9 (digit), A (letter), "
            f"X (either), {HANZI} (Chinese character), hyphens, spaces and ? (optional)"
        )
    tokens = re.findall(r".\??", body)
    if body.count("?") > _MOST_OPTIONAL or len(tokens) - 2 * body.count("{") > LONGEST_CODE:
        raise SettingsError(
            f"the pattern '{pattern}' has more than {LONGEST_CODE} characters "
            f"or more than {_MOST_OPTIONAL} optional ones"
        )
    choices = [(token[0], "") if token.endswith("?") else (token,) for token in tokens]
    spellings = sorted({"".join(chosen) for chosen in itertools.product(*choices)})
    return [_form(spelling, after_a_cell) for spelling in spellings]


def _form(spelling: str, after_a_cell: bool) -> Form:
    braces = [at for at, symbol in enumerate(spelling) if symbol in "{}"]
    edges = [at - before for before, at in enumerate(braces)]
    symbols = spelling.replace("{", "").replace("}", "")
    return Form(symbols, tuple(zip(edges[::2], edges[1::2])), after_a_cell)


class Grammar:
    """The patterns of all carriers together."""

    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        """`patterns` by the carrier's name."""
        self._by_length: dict[int, list[tuple[str, Form]]] = defaultdict(list)
        for carrier, own in patterns.items():
            for form in itertools.chain.from_iterable(map(forms_of, own)):
                self._by_length[len(form.symbols)].append((carrier, form))
        self.shortest = min(
            (
                length + form.after_a_cell * (_SHORTEST_CELL + 1)
                for length, forms in self._by_length.items()
                for _, form in forms
            ),
            default=0,
        )
        """The fewest characters of a line that can fit."""

    def parse(self, line: str) -> SortCode | None:
        """The code that a whole printed line holds, if it fits."""
        before, _, last_cell = line.rpartition(" ")
        return self._fit(line, False) or (
            self._fit(last_cell, True) if len(before) >= _SHORTEST_CELL else None
        )

    def may_be_last_cell(self, text: str) -> bool:
        """Whether it would be a code if another cell stood before it."""
        return self._fit(text.strip(), True) is not None

    def look_alikes(self, code: SortCode) -> list[SortCode]:
        """The codes that differ from it by one O for a zero or one I for a one, or the reverse."""
        swaps = {**_AS_DIGIT, **{digit: letter for letter, digit in _AS_DIGIT.items()}}
        texts = (
            code.text[:at] + swaps[character] + code.text[at + 1 :]
            for at, character in enumerate(code.text)
            if character in swaps
        )
        fitting = (self._fit(text, False) or self._fit(text, True) for text in texts)
        return [other for other in fitting if other and other.text != code.text]

    def continuations(self, code: SortCode) -> tuple[set[str], set[str]]:
        """The symbols that would stand just before it, and just after it, in a longer code."""
        size = len(code.text)
        before, after = set(), set()
        for length, forms in self._by_length.items():
            for _, form in forms if length > size else ():
                # The cell before a row's last one shows where that begins.
                if not form.after_a_cell and form.allows(code.text, length - size):
                    before.add(form.symbols[-size - 1])
                if form.allows(code.text):
                    after.add(form.symbols[size])
        return before, after

    def _fit(self, text: str, after_a_cell: bool) -> SortCode | None:
        fitting = [
            (carrier, form)
            for carrier, form in self._by_length.get(len(text), ())
            if form.after_a_cell == after_a_cell and form.allows(text)
        ]
        if not fitting:
            return None
        form = fitting[0][1]
        text = "".join(
            _AS_DIGIT.get(character, character) if symbol == "9" else character
            for symbol, character in zip(form.symbols, text)
        )
        segments = tuple(text[start:end] for start, end in form.segments)
        return SortCode(text, segments, tuple(dict.fromkeys(carrier for carrier, _ in fitting)))
