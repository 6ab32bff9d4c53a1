"""Routing rules, and the search for the most specific one that fits a code."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from typing import Iterable, Iterator, NamedTuple, Sequence, Tuple

from waybill_sorter.grammar import SortCode
from waybill_sorter.sorting.sheets import TableError, plain

FIELDS = ("code", "segment1", "segment2", "segment3", "segment4")
_MOST_SHAPES = 64

Key = Tuple[str, ...]
_Shape = Tuple[int, ...]


class Rule(NamedTuple):
    """It fits a code whose `key_of` starts, field by field, with `starts`."""

    row: int
    carrier: str
    """Empty for any."""
    starts: Key
    chute: str

    @property
    def fixed(self) -> int:
        """How many characters of a code it fixes."""
        return sum(map(len, self.starts))


def spelled(text: str) -> str:
    """In capitals, with one space after each group, so that a whole group is a prefix too."""
    return "".join(f"{group} " for group in re.findall(r"[^ -]+", plain(text).upper()))


def key_of(segments: Sequence[str]) -> Key:
    """What rules are compared with: one text for each of `FIELDS`."""
    own = [spelled(segment) for segment in segments]
    return ("".join(own), *own, *[""] * len(FIELDS))[: len(FIELDS)]


class RoutingTable:
    """Look-up takes the same time however many rules there are."""

    def __init__(self, rules: Sequence[Rule] = (), remarks: Sequence[str] = ()) -> None:
        """`remarks` name the rows that are suspect but do no harm."""
        self.rules, self.remarks = tuple(rules), tuple(remarks)
        self._by_shape: dict[_Shape, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._by_shape[(bool(rule.carrier), *map(len, rule.starts))].append(rule)
        if len(self._by_shape) > _MOST_SHAPES:
            raise TableError(f"its rules have more than {_MOST_SHAPES} different sets of lengths")
        self._shapes = sorted(self._by_shape, key=_specificity, reverse=True)
        self._index = {(rule.carrier, rule.starts): rule for rule in reversed(rules)}

    def find(self, code: SortCode, carrier: str) -> Rule | None:
        key = key_of(code.segments)
        for shape in self._shapes:
            cut = _cut(carrier, key, shape)
            if tuple(map(len, cut[1])) == shape[1:] and cut in self._index:
                return self._index[cut]
        return None

    def conflicts(self) -> list[tuple[Rule, Rule]]:
        """Equally specific rules that one code could fit, and that name different chutes."""
        found: set[tuple[Rule, Rule]] = set()
        for first, second in itertools.combinations_with_replacement(self._shapes, 2):
            if _specificity(first) == _specificity(second):
                shared = tuple(map(min, first, second))
                clashes = _clashes(self._by_shape[first], self._by_shape[second], shared)
                found.update((min(pair), max(pair)) for pair in clashes)
        return sorted(found)


def _specificity(shape: _Shape) -> tuple[int, int]:
    return sum(shape[1:]), shape[0]


def _cut(carrier: str, key: Key, shape: _Shape) -> tuple[str, Key]:
    return carrier if shape[0] else "", tuple(text[:size] for text, size in zip(key, shape[1:]))


def _clashes(
    these: Iterable[Rule], those: Iterable[Rule], shared: _Shape
) -> Iterator[tuple[Rule, Rule]]:
    by_chute: dict[tuple[str, Key], dict[str, Rule]] = defaultdict(dict)
    for rule in these:
        by_chute[_cut(rule.carrier, rule.starts, shared)].setdefault(rule.chute, rule)
    for rule in those:
        others = by_chute[_cut(rule.carrier, rule.starts, shared)].values()
        other = next((other for other in others if other.chute != rule.chute), None)
        if other is not None:
            yield other, rule
