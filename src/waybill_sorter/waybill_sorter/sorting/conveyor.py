"""The parcels on the belt, from labels and triggers together, and when each must be decided."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Callable, NamedTuple

import numpy as np

from depot_core.arrays import Array
from waybill_sorter.sorting.odometer import STANDING, Odometer
from waybill_sorter.sorting.photo_eye import Edge, PhotoEye, Stretch
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.speed_log import SpeedLog
from waybill_sorter.sorting.track import Track
from waybill_sorter.sorting.tracker import Tracker
from waybill_sorter.sorting.view import NOMINAL_VIEW, View

MOST_PENDING = 256
"""Past it, the oldest parcels are decided at once."""
# How far beyond a triggered parcel's ends its label may seem to be.
_REACH_WITH_SPEED, _REACH = 0.08, 0.15
_SHOWN_SECONDS = 1.0


class Pending(NamedTuple):
    """An undecided parcel. It has labels, a trigger or both."""

    tracks: list[Track]
    stretch: Stretch | None


class Conveyor:
    """It lasts for as long as time runs forwards. Places are measured along the belt."""

    def __init__(self, settings: WaybillSettings, view: View, numbers: Callable[[], int]) -> None:
        self.settings, self._numbers = settings, numbers
        self.eye = PhotoEye()
        self.tracker = self._new_tracker(view, SpeedLog())

    @property
    def view(self) -> View:
        return self.tracker.view

    @property
    def odometer(self) -> Odometer:
        return self.tracker.odometer

    def change_view(self, view: View, stamp: float) -> None:
        """Keep the labels in sight, as when a calibration comes after the first frame."""
        old, self.tracker = self.tracker, self._new_tracker(view, self.odometer.log)
        self.odometer.epoch = old.odometer.epoch + 1
        if self.odometer.log.is_live(stamp):
            self.odometer.tell(stamp, self.odometer.log.speed(stamp))
        if view.size == old.view.size:
            self.tracker.stamp = old.stamp
            self.tracker.tracks = [t for t in old.tracks if not t.decision or t.stamp == old.stamp]
            for track in self.tracker.tracks:
                track.move_to(view)

    def at_share(self, share: float) -> float:
        """The place that is so many views along."""
        direction = self.odometer.direction
        half = NOMINAL_VIEW / 2
        entry, leaving = (-half, half) if direction is None else self.view.ends(direction)
        return entry + share * (leaving - entry)

    def pending(self, stamp: float) -> list[Pending]:
        """Oldest first. A label that shows late on a decided parcel gets that decision."""
        self.tracker.rebase()
        self._allow_for_a_stop(stamp)
        self.eye.update(self.odometer, stamp, self.settings.max_parcel_length)
        on_stretch: dict[Stretch, list[Track]] = defaultdict(list)
        alone = []
        for track in self.tracker.tracks:
            if (track.decision and track.decision.triggered) or not track.is_parcel:
                continue
            stretch = self._stretch_under(track, stamp)
            if stretch is None:
                alone += [] if track.decision else [Pending([track], None)]
            elif stretch.decision:
                track.decision = track.decision or stretch.decision
            elif track.decision:
                stretch.decision, stretch.is_settled = track.decision, True
            else:
                on_stretch[stretch].append(track)
        triggered = [
            Pending(on_stretch[stretch], stretch)
            for stretch in self.eye.stretches
            if not stretch.is_settled
        ]
        late = [s for s in on_stretch if s.is_settled]
        return triggered + alone + [Pending([track], None) for s in late for track in on_stretch[s]]

    def is_due(self, parcel: Pending, stamp: float, notice: float, may_be_unseen: bool) -> bool:
        """Whether it is within `notice` seconds of the line, or has no more to show."""
        odometer, stretch = self.odometer, parcel.stretch
        if stretch is None and not odometer.is_known(stamp):
            return may_be_unseen and self._has_waited(parcel.tracks[0], stamp)
        # A belt that stands may be at full speed by the next frame.
        speed = max(odometer.speed(stamp) or 0.0, odometer.cruise)
        if self.front(parcel, stamp) + speed * notice >= self.at_share(self.settings.decision_line):
            return not (stretch is self.eye.blocking and self._may_be_standing(parcel, stamp))
        if not may_be_unseen or any(track.stamp == stamp for track in parcel.tracks):
            return False
        if stretch is None:
            return self.front(parcel, stamp) > self.at_share(1)
        is_whole = stretch is not self.eye.blocking or stretch.is_stuck
        return is_whole and self._place_of(stretch.back, stamp) > self.at_share(1)

    def is_too_short(self, parcel: Pending) -> bool:
        """A flicker of the eye, with no label on it."""
        if parcel.tracks or parcel.stretch is None:
            return False
        return parcel.stretch.length < self.settings.trigger_gap * self.odometer.scale

    def front(self, parcel: Pending, stamp: float) -> float:
        """A triggered parcel's front, or else its label's middle."""
        if parcel.stretch:
            return self._place_of(parcel.stretch.front, stamp)
        return self.along(parcel.tracks[0], stamp)

    def along(self, track: Track, stamp: float) -> float:
        direction = self.odometer.direction
        if direction is None:
            return 0.0
        return float(track.place(self.view, self.odometer, stamp) @ direction)

    def deadline(self, parcel: Pending, stamp: float) -> float | None:
        speed = self.odometer.speed(stamp) or 0.0
        if speed < STANDING or (parcel.stretch is None and self.odometer.direction is None):
            return None
        line = self.at_share(self.settings.decision_line)
        return stamp + (line - self.front(parcel, stamp)) / speed

    def middle(self, stretch: Stretch, stamp: float) -> Array:
        """On a belt plane, where +x is along."""
        along = self._place_of(stretch.front, stamp) - stretch.length / 2
        return np.array([along, self.view.centre[1]])

    def _new_tracker(self, view: View, log: SpeedLog) -> Tracker:
        direction = view.direction(self.settings.belt_direction)
        return Tracker(view, Odometer(log, direction, view.plane is not None), self._numbers)

    def _place_of(self, edge: Edge, stamp: float) -> float:
        travel = self.odometer.reading(stamp) - edge.reading
        return self.at_share(self.settings.trigger_line) + travel

    def _stretch_under(self, track: Track, stamp: float) -> Stretch | None:
        if not self.eye.stretches:
            return None
        when = stamp if self.odometer.is_known(stamp) else track.anchor.stamp
        past_eye = self.along(track, when) - self.at_share(self.settings.trigger_line)
        reach = _REACH_WITH_SPEED if self.odometer.is_told(stamp) else _REACH
        if self.odometer.direction is None:
            reach = NOMINAL_VIEW / 2
        return self.eye.nearest(self.odometer.reading(when) - past_eye, reach)

    def _has_waited(self, track: Track, stamp: float) -> bool:
        """With no belt known: it has gone, or has been read and held still, as by a hand."""
        if stamp - track.stamp > self.settings.lost_time:
            return True
        is_shown = track.stamp - track.first_stamp >= _SHOWN_SECONDS and not self.eye.is_in_use
        return is_shown and self.odometer.direction is None and bool(track.evidence.confident)

    def _may_be_standing(self, parcel: Pending, stamp: float) -> bool:
        return parcel.stretch is not None and not (parcel.tracks or self.odometer.is_told(stamp))

    def _allow_for_a_stop(self, stamp: float) -> None:
        """With nothing to show the belt's speed, a long trigger is a parcel that stands there."""
        stretch, odometer = self.eye.blocking, self.odometer
        if stretch is None or stretch.is_settled or odometer.is_told(stamp):
            return
        longest = self.settings.max_parcel_length / 2
        if stretch.length > longest and odometer.fixed_at < stretch.front.stamp:
            since = stamp - longest / odometer.cruise
            if math.isfinite(since) and since > stretch.front.stamp:
                stretch.front = Edge(since, odometer.reading(since))
