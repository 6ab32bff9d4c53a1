"""The readings of one label over many frames, or of the labels on one parcel, taken together.

Frames of one label err alike: a crease or a faded stroke is in them all. So a suspicion never
becomes a code, however often it is repeated. It only counts for or against a confident reading.
And among many frames of a doubtful code, one will be sure by chance, so one is not always enough.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Iterable, Sequence, TypeVar

from waybill_sorter.grammar import SortCode
from waybill_sorter.result import Fault, Label
from waybill_sorter.sorting.decision import Reading, Reason
from waybill_sorter.sorting.table import key_of

_Value = TypeVar("_Value")
_STRONG_SUSPICION = 0.8
_LEAST_SURE_SHARE = 0.3
# A label may stand under the camera for hours, with another faint suspicion in every frame.
_MOST_CODES = 16
_MOST_TELLING_FIRST = (Reason.CONFLICTING_CODES, Reason.DOUBTFUL, Reason.UNREAD, Reason.CUT_OFF)


def identity(code: SortCode) -> str:
    """The same for two readings that differ only in spaces and hyphens."""
    return key_of(code.segments)[0]


class Evidence:
    """About one label."""

    def __init__(self) -> None:
        self.frames = 0
        self.confident: dict[str, Label] = {}
        """The surest reading of each code."""
        self.votes: Counter[str] = Counter()
        """The frames that read each code, or strongly suspected it."""
        self._sure_frames = 0
        self._faults: set[Reason] = set()
        self._carriers: set[str] = set()
        self._numbers: set[str] = set()

    def add(self, label: Label, is_whole: bool) -> None:
        """`is_whole` is false for a label that runs out of the picture."""
        self.frames += 1
        if label.carrier:
            self._carriers.add(label.carrier)
        if label.tracking_number and len(self._numbers) < _MOST_CODES:
            self._numbers.add(label.tracking_number)
        if label.code is not None:
            name = identity(label.code)
            known = self.confident.get(name)
            if label.confidence > known.confidence if known else len(self.confident) < _MOST_CODES:
                self.confident[name] = label
            self._vote(name)
            self._sure_frames += 1
            return
        fault = label.fault or Fault.UNREAD
        is_cut_off = fault is Fault.UNREAD and not is_whole
        self._faults.add(Reason.CUT_OFF if is_cut_off else Reason(fault.value))
        if label.suspected and fault is Fault.DOUBTFUL and label.confidence >= _STRONG_SUSPICION:
            self._vote(identity(label.suspected))

    def reading(self) -> Reading:
        known = Reading(carrier=_only(self._carriers), tracking_number=_only(self._numbers))
        if len(self.confident) > 1:
            return replace(known, reason=Reason.CONFLICTING_CODES)
        if not self.confident:
            return replace(known, reason=_most_telling(self._faults))
        ((name, label),) = self.confident.items()
        if any(count >= self.votes[name] for other, count in self.votes.items() if other != name):
            return replace(known, reason=Reason.DOUBTFUL)
        if self._sure_frames < _LEAST_SURE_SHARE * self.votes[name]:
            return replace(known, reason=Reason.DOUBTFUL)
        assert label.code is not None
        possible = self._carriers.intersection(label.code.carriers or self._carriers)
        carrier = _only(possible or label.code.carriers)
        return replace(known, code=label.code, confidence=label.confidence, carrier=carrier)

    def _vote(self, name: str) -> None:
        if name in self.votes or name in self.confident or len(self.votes) < _MOST_CODES:
            self.votes[name] += 1


def combined(labels: Sequence[Evidence]) -> Reading:
    """One parcel's. A second label that was not read may hold another code, so it casts doubt."""
    readings = [label.reading() for label in labels]
    if len({name for label in labels for name in label.confident}) > 1:
        return Reading(reason=Reason.CONFLICTING_CODES)
    read = [reading for reading in readings if reading.code is not None]
    if not read:
        reason = _most_telling(reading.reason for reading in readings)
        return next((r for r in readings if r.reason is reason), Reading(reason=Reason.NO_LABEL))
    sure_to_exist = (label for label in labels if label.votes or label.frames > 1)
    if len({max(own.votes, key=own.votes.__getitem__, default="") for own in sure_to_exist}) > 1:
        return Reading(reason=Reason.DOUBTFUL)
    return replace(
        max(read, key=lambda reading: reading.confidence),
        carrier=_only(reading.carrier for reading in read),
        tracking_number=_only(reading.tracking_number for reading in readings),
    )


def _only(values: Iterable[_Value | None]) -> _Value | None:
    distinct = {value for value in values if value is not None}
    return distinct.pop() if len(distinct) == 1 else None


def _most_telling(reasons: Iterable[Reason | None]) -> Reason:
    present = set(reasons)
    return next((reason for reason in _MOST_TELLING_FIRST if reason in present), Reason.UNREAD)
