"""Follows every label from frame to frame, and measures the belt by them."""

from __future__ import annotations

import math
from typing import Callable, Sequence

import numpy as np

from waybill_sorter.result import Label
from waybill_sorter.sorting.matching import Match, Matcher, sameness_of
from waybill_sorter.sorting.odometer import STANDING, Odometer
from waybill_sorter.sorting.track import Track
from waybill_sorter.sorting.view import Sighting, View

MOST_LABELS = 32
"""Of one frame. The rest are not followed."""
_REMEMBERED = 64
_NEAR_VIEW = 0.5
_JITTER = 0.004
_MOST_STRANGERS = 5


class Tracker:
    """Decided tracks are remembered, so that a label which comes back is not decided again."""

    def __init__(self, view: View, odometer: Odometer, next_number: Callable[[], int]) -> None:
        self.view, self.odometer = view, odometer
        self.tracks: list[Track] = []
        self.stamp = -math.inf
        self._next_number = next_number
        self._epoch = -1

    def update(self, labels: Sequence[Label], stamp: float, lost_time: float) -> list[Track | None]:
        """The track of each label. `stamp` must be later than the last."""
        self.rebase()
        had_no_direction = self.odometer.direction is None
        owners = _owners(labels)
        own = [at for at, owner in enumerate(owners) if owner == at]
        sightings = [self.view.sighting(labels[at]) for at in own]
        near = self._near_view(stamp)
        matches = []
        if near and sightings:
            sameness = sameness_of(self.tracks, self.odometer.direction)
            stamps = self.stamp, stamp
            matches = Matcher(near, sightings, self.view, self.odometer, stamps, sameness).best()
        self._advance(near, sightings, matches, stamp, lost_time)

        followed = {own[match.sighting]: near[match.track] for match in matches}
        for at, sighting in zip(own, sightings):
            if at not in followed:
                reading = self.odometer.reading(stamp)
                followed[at] = Track(self._next_number(), sighting, stamp, reading)
                self.tracks.append(followed[at])
        for at, owner in enumerate(owners):
            if owner is not None and owner != at and labels[at].code:
                followed[owner].evidence.add(labels[at], is_whole=True)
        for track in near:
            if track.stamp < stamp:
                expected = track.place(self.view, self.odometer, stamp)
                track.misses += self.view.depth_inside(expected) > 0 and not track.is_upstream
                # The last sight of a label that leaves before the direction is known.
                track.misses += 2 * (had_no_direction and not track.sighting.is_whole)
        self._keep_upstream(stamp)
        self._doubt_the_belt(stamp)
        self.stamp = stamp
        return [None if owner is None else followed[owner] for owner in owners]

    def rebase(self) -> None:
        """Keep the tracks' readings comparable with the odometer's."""
        if self._epoch != self.odometer.epoch:
            self._epoch = self.odometer.epoch
            for track in self.tracks:
                track.reread(self.odometer)

    def forget(self, lost_time: float) -> None:
        """Drop what proved to be no parcel, and the oldest of the decided."""
        decided = sorted((t for t in self.tracks if t.decision), key=lambda track: track.stamp)
        old = set(decided[:-_REMEMBERED])
        self.tracks = [
            track
            for track in self.tracks
            if track not in old and (track.is_parcel or self.stamp - track.stamp < lost_time)
        ]

    def _doubt_the_belt(self, stamp: float) -> None:
        """If label after label is read but none is seen twice, the belt is not as was thought."""
        odometer = self.odometer
        since = max(odometer.fixed_at, odometer.doubted_at)
        read = (t for t in self.tracks if t.first_stamp > since and t.evidence.confident)
        if len({track.first_stamp for track in read}) >= _MOST_STRANGERS:
            odometer.start_again(stamp)
            self.rebase()

    def _keep_upstream(self, stamp: float) -> None:
        """A label that left by the entry must come in again, whenever the belt brings it."""
        odometer, direction = self.odometer, self.odometer.direction
        if direction is None or odometer.is_told(stamp) or not math.isfinite(self.stamp):
            return
        runs_back = (odometer.speed(stamp) or 0.0) < -STANDING
        for track in self.tracks:
            if runs_back and track.stamp < stamp and not track.is_upstream:
                last = track.sighting
                is_at_entry = self.view.depth_inside(last.point - last.size * direction) < 0
                track.is_upstream = is_at_entry and track.stamp >= odometer.fixed_at
            if track.is_upstream and odometer.fixed_at < stamp:
                track.wait(odometer.reading(stamp) - odometer.reading(self.stamp))

    def _near_view(self, stamp: float) -> list[Track]:
        """Those that could be in this frame, if the belt did as it liked while unwatched."""
        odometer = self.odometer
        latest = max((track.stamp for track in self.tracks), default=0.0)
        if not odometer.is_known(stamp):
            return [
                track for track in self.tracks if not track.decision or track.stamp > latest - 5
            ]
        return [
            track
            for track in self.tracks
            if track.stamp >= min(latest, odometer.fixed_at) - 0.3
            or self.view.depth_inside(track.place(self.view, odometer, stamp)) > -_NEAR_VIEW
        ]

    def _advance(
        self,
        tracks: list[Track],
        sightings: list[Sighting],
        matches: list[Match],
        stamp: float,
        lost_time: float,
    ) -> None:
        pairs = [(tracks[match.track], sightings[match.sighting]) for match in matches]
        shifts = [track.shift_to(seen, self.view, self.odometer.direction) for track, seen in pairs]
        # One label that stays while the rest go on is stuck. If all stay, the belt has stopped.
        moved = [
            shift
            for shift, match in zip(shifts, matches)
            if not (match.stayed or tracks[match.track].is_upstream)
        ]
        stayed = [
            shift
            for shift, (track, _) in zip(shifts, pairs)
            if (track.has_moved or track.evidence.confident)
            and not (track.slipped or track.is_upstream)
        ]
        if moved or stayed:
            self.odometer.measure(stamp, moved or stayed)
        else:
            self.odometer.coast(stamp, lost_time)
        self.rebase()
        reading = self.odometer.reading(stamp)
        for (track, sighting), shift, match in zip(pairs, shifts, matches):
            if match.stayed and self.odometer.is_known(stamp):
                slip = abs(reading - track.reading)
                track.slipped += slip if slip > _JITTER else 0.0
            elif np.linalg.norm(shift.offset) > _JITTER:
                track.slipped = 0.0
            track.update(sighting, shift, stamp, reading)


def _owners(labels: Sequence[Label]) -> list[int | None]:
    """For each label, itself or the larger one that it lies on: they are on one parcel."""
    owners: list[int | None] = [None] * len(labels)
    boxes = [label.box for label in labels[:MOST_LABELS]]
    usable = [at for at, box in enumerate(boxes) if np.isfinite(box.corners).all()]
    kept: list[int] = []
    for at in sorted(usable, key=lambda at: -boxes[at].area):
        under = (other for other in kept if boxes[other].contains(boxes[at].x, boxes[at].y))
        owners[at] = next(under, at)
        kept += [at] * (owners[at] == at)
    return owners
