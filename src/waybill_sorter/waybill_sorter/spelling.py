"""From the code reader's columns of probabilities to the codes that a line may be."""

from __future__ import annotations

import operator
from collections import defaultdict
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from depot_core.arrays import Array
from waybill_sorter.alphabet import ALPHABET, HIDDEN
from waybill_sorter.grammar import Grammar, SortCode

_Key = TypeVar("_Key")
_RARITY_OF_O = 2.0
"""How much rarer an O is in codes than in the text that the reader learnt from."""
_BEAM = 16
_NEGLIGIBLE = 2e-5
_HOPELESS = 1e-3
"""Of the likeliest alignment."""
_LEAST_SPACING = 0.1
"""The least share of a text's probability that its spaces, as the grammar has them, must hold."""


@dataclass(frozen=True)
class Spelling:
    """One look at a line."""

    text: str
    """The likeliest, whether or not it fits."""
    code: SortCode | None = None
    """The likeliest that fits."""
    probability: float = 0.0
    """Of `code`, among all texts: a grammar never makes an unlikely reading look sure."""
    rivals: float = 0.0
    """The probability of all other codes. One with an O for a zero counts for less."""
    no_code: float = 1.0
    """The probability of the texts that fit no grammar."""
    span: tuple[float, float] = (0.0, 1.0)
    """Where the first and the last character stand, as shares of the strip's width."""


def likely_texts(columns: Array, fewest: int = 0) -> list[tuple[str, float]]:
    """CTC prefix search: texts with their probabilities over all alignments, likeliest first.

    A line that is illegible, or of under `fewest` characters, gets only its likeliest alignment.
    """
    best, peaks = columns.argmax(1), columns.max(1, keepdims=True)
    is_hopeless = (
        peaks.prod() < _HOPELESS or np.count_nonzero(best[np.diff(best, prepend=0) != 0]) < fewest
    )
    steps, symbols = np.nonzero(columns >= (peaks if is_hopeless else _NEGLIGIBLE))
    chances = columns[steps, symbols]
    options: list[list[tuple[str, float]]] = [[] for _ in columns]
    order = np.argsort(-chances)
    for step, index, chance in zip(
        *(values[order].tolist() for values in (steps, symbols, chances))
    ):
        options[step].append((ALPHABET[index] if index else "", chance))
    # A state is the text so far, and the last column's symbol, whose repeat is no new one.
    beam = {("", ""): 1.0}
    for before, column in zip([[], *options], options):
        if len(column) == len(before) == 1 and column[0][0] == before[0][0]:
            continue  # The same sure symbol again.
        after: dict[tuple[str, str], float] = {}
        for (text, last), so_far in beam.items():
            for symbol, chance in column:
                joint = so_far * chance
                if joint < _NEGLIGIBLE and after:
                    break
                state = (text if symbol == last else text + symbol), symbol
                after[state] = after.get(state, 0.0) + joint
        beam = after if len(after) <= _BEAM else dict(_likeliest_first(after)[:_BEAM])
    texts: dict[str, float] = defaultdict(float)
    for (text, _), chance in beam.items():
        texts[text.strip()] += chance
    return _likeliest_first(texts)


def spell(columns: Array, grammar: Grammar) -> Spelling:
    texts = likely_texts(columns, grammar.shortest - 1)
    # Doubt about a space is no doubt about the route, so texts that differ only there are pooled.
    pools: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for text, chance in texts:
        bare = _without_clutter(text, grammar)
        pools[bare.replace(" ", "")].append((bare, chance))
    codes: dict[str, tuple[SortCode, float]] = {}
    for pool in pools.values():
        total = sum(chance for _, chance in pool)
        spaced = (text for text, chance in pool if chance >= _LEAST_SPACING * total)
        code = next(filter(None, map(grammar.parse, spaced)), None)
        if code:
            key = code.text.replace(" ", "")
            first, before = codes.get(key, (code, 0.0))
            codes[key] = first, before + total
    inked = np.flatnonzero(columns[:, 0] + columns[:, ALPHABET.index(" ")] < 0.5)
    first_at, last_at = (inked[[0, -1]] + 0.5) / len(columns) if len(inked) else (0.0, 1.0)
    if not codes:
        return Spelling(texts[0][0], span=(first_at, last_at))
    best = max(codes, key=lambda key: codes[key][1])
    code, probability = codes.pop(best)
    rivals = sum(
        chance / _RARITY_OF_O if key.count("O") > best.count("O") else chance
        for key, (_, chance) in codes.items()
    )
    no_code = max(1 - probability - sum(chance for _, chance in codes.values()), 0)
    return Spelling(texts[0][0], code, probability, rivals, no_code, (first_at, last_at))


def _without_clutter(text: str, grammar: Grammar) -> str:
    """A mark beyond an end where no code can go on is the label's edge or other print."""
    bare = text.strip(HIDDEN + " ")
    code = grammar.parse(bare) if bare != text else None
    if code is None:
        return text
    before, after = grammar.continuations(code)
    may_go_on = (before and text.startswith(HIDDEN)) or (after and text.endswith(HIDDEN))
    return text if may_go_on else bare


def _likeliest_first(chances: dict[_Key, float]) -> list[tuple[_Key, float]]:
    return sorted(chances.items(), key=operator.itemgetter(1), reverse=True)
