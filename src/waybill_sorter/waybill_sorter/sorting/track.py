"""One label as it travels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from waybill_sorter.sorting.decision import Decision
from waybill_sorter.sorting.evidence import Evidence
from waybill_sorter.sorting.odometer import Odometer, Shift
from waybill_sorter.sorting.view import Sighting, View

_GAIN_TRAVEL = 0.08
_MOST_GAIN = 2.5
_FIXTURE_TRAVEL = 0.1


class Anchor(NamedTuple):
    """The last of a track's best sightings. It places a label that leaves the view cut off."""

    sighting: Sighting
    stamp: float
    reading: float


class Track:
    """`reading` is the odometer's at `stamp`, the time of its last sighting."""

    def __init__(self, number: int, sighting: Sighting, stamp: float, reading: float) -> None:
        self.number = number
        self.slot: int | None = None
        self.sighting, self.stamp, self.reading = sighting, stamp, reading
        self.evidence = Evidence()
        self.decision: Decision | None = None
        self.first_stamp, self._first_point = stamp, sighting.point
        self.misses = 0
        """Frames in a row that should have shown it."""
        self.slipped = 0.0
        """How far the belt has run on while it stood still."""
        self.is_upstream = False
        """The belt has run back and taken it out of sight, with no speed to say how far."""
        self.gain = 1.0
        """How much faster than the belt it seems: H / (H - h), at height h under a camera at H."""
        self._seen_travel = self._belt_travel = 0.0
        self.evidence.add(sighting.label, sighting.is_whole)
        self.anchor = Anchor(sighting, stamp, reading)

    @property
    def has_moved(self) -> bool:
        return bool(np.linalg.norm(self.sighting.point - self._first_point) > 0.02)

    @property
    def is_parcel(self) -> bool:
        """False for a glint in one frame, and for a sticker on the conveyor's frame."""
        if self.evidence.confident:
            return True
        is_glint = self.evidence.frames == 1 and self.misses >= 2
        return not is_glint and (self.has_moved or self.slipped < _FIXTURE_TRAVEL)

    def shift_to(self, sighting: Sighting, view: View, direction: Array | None) -> Shift:
        last, offset = self.sighting, sighting.point - self.sighting.point
        is_exact = last.is_whole and sighting.is_whole
        if direction is None:
            return Shift(self.stamp, self.reading, offset, 0.0, is_exact)
        along = offset @ direction
        if not is_exact:
            cut = sighting if last.is_whole else last
            inner_edge = np.max if (cut.point - view.centre) @ direction < 0 else np.min
            along = inner_edge(sighting.corners @ direction) - inner_edge(last.corners @ direction)
        return Shift(self.stamp, self.reading, offset, float(along), is_exact)

    def update(self, sighting: Sighting, shift: Shift, stamp: float, reading: float) -> None:
        if shift.is_exact and not self.is_upstream and shift.along * (reading - self.reading) > 0:
            self._seen_travel += abs(shift.along)
            self._belt_travel += abs(reading - self.reading)
            if self._belt_travel > _GAIN_TRAVEL:
                self.gain = min(max(self._seen_travel / self._belt_travel, 1.0), _MOST_GAIN)
        self.sighting, self.stamp, self.reading, self.misses = sighting, stamp, reading, 0
        self.is_upstream = False
        if self.slipped or _worth(sighting) >= _worth(self.anchor.sighting):
            self.anchor = Anchor(sighting, stamp, reading)
        self.evidence.add(sighting.label, sighting.is_whole)

    def travel(self, odometer: Odometer, stamp: float) -> Array:
        """The belt's since it was seen."""
        return _travel(odometer, self.reading, stamp)

    def place(self, view: View, odometer: Odometer, stamp: float) -> Array:
        """The point of the belt that is under it."""
        seen: Array = view.foot + (self.anchor.sighting.point - view.foot) / self.gain
        return seen + _travel(odometer, self.anchor.reading, stamp)

    def wait(self, travel: float) -> None:
        """Stay behind while the odometer goes on by so much."""
        self.reading += travel
        self.anchor = self.anchor._replace(reading=self.anchor.reading + travel)

    def reread(self, odometer: Odometer) -> None:
        self.reading = odometer.reading(self.stamp)
        self.anchor = self.anchor._replace(reading=odometer.reading(self.anchor.stamp))
        self._seen_travel = self._belt_travel = 0.0

    def move_to(self, view: View) -> None:
        self.sighting = view.sighting(self.sighting.label)
        self.anchor = self.anchor._replace(sighting=view.sighting(self.anchor.sighting.label))


def _worth(sighting: Sighting) -> tuple[bool, bool]:
    return sighting.is_whole, sighting.label.code is not None


def _travel(odometer: Odometer, since: float, stamp: float) -> Array:
    if odometer.direction is None or not odometer.is_known(stamp):
        return np.zeros(2)
    return odometer.direction * (odometer.reading(stamp) - since)
