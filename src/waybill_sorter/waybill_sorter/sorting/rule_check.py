"""Whether any carrier prints a code that a rule fits. It tells where Excel has dropped a zero."""

from __future__ import annotations

import re
from typing import Sequence

from waybill_sorter.carrier import Carrier
from waybill_sorter.grammar import HANZI, Form, forms_of, is_hanzi
from waybill_sorter.sorting.table import Key, Rule, key_of

_MOST_ZEROS = 2


class RuleCheck:
    """For one table."""

    def __init__(self, carriers: Sequence[Carrier]) -> None:
        self._forms = {
            (carrier.name, form.after_a_cell, key_of([form.symbols[a:b] for a, b in form.segments]))
            for carrier in carriers
            for pattern in carrier.patterns
            for form in forms_of(pattern)
        }
        self._known: dict[tuple[str, Key], set[bool]] = {}

    def can_fit(self, rule: Rule) -> bool:
        return bool(self._fits(rule.carrier, rule.starts))

    def has_lost_a_zero(self, rule: Rule) -> bool:
        """Whether a plain number in it fits only with zeros before it."""
        fits = self._fits(rule.carrier, rule.starts)
        # A last cell's segments are so short that any number would pass for one.
        if False in fits or (fits and rule.carrier):
            return False
        for zeros in range(1, _MOST_ZEROS + 1):
            for at, start in enumerate(rule.starts):
                padded = (*rule.starts[:at], "0" * zeros + start, *rule.starts[at + 1 :])
                if re.fullmatch(r"(0|[1-9]\d*) ", start) and self._fits(rule.carrier, padded):
                    return True
        return False

    def _fits(self, carrier: str, starts: Key) -> set[bool]:
        """For the forms that it fits, whether they stand after a cell."""
        alike = tuple("".join(map(_one_of_its_kind, start)) for start in starts)
        if (carrier, alike) not in self._known:
            self._known[carrier, alike] = {
                after_a_cell
                for name, after_a_cell, key in self._forms
                if carrier in ("", name) and all(map(_starts_like, key, alike))
            }
        return self._known[carrier, alike]


def _one_of_its_kind(character: str) -> str:
    if is_hanzi(character):
        return HANZI
    return "9" if "0" <= character <= "9" else "A" if "A" <= character <= "Z" else character


def _starts_like(symbols: str, start: str) -> bool:
    return len(start) <= len(symbols) and Form(symbols, (), False).allows(start)
