"""Which label in a frame is which track.

A label may move further than its own size between frames, and its neighbour may look the same, so
the nearest is no guide. But all labels ride one belt: each way that the belt might have moved is
tried, and the one that explains the whole frame best is taken. Costs are rough log odds.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

import numpy as np

from depot_core.arrays import Array
from waybill_sorter.sorting.evidence import identity
from waybill_sorter.sorting.odometer import STANDING, Odometer
from waybill_sorter.sorting.track import Track
from waybill_sorter.sorting.view import Sighting, View, across

_NEW_AT_ENTRY, _NEW_UNPLACED, _NEW_IN_VIEW, _NEW_AT_EXIT = 0.5, 4.5, 6.0, 8.5
_MISSED, _MISSED_AGAIN = 4.0, 2.0
_SAME_PLACE = 4.3
_STAYED, _STAYED_AGAIN = 3.0, 0.3
_OTHER_ANGLE, _OTHER_SIZE, _OTHER_CODE = 3.5, 1.5, 3.0
_CHANGE, _SUDDEN_CHANGE, _FIRST_REVERSAL, _REVERSAL = 1.0, 4.0, 2.5, 7.0
_OVERSPEED = 6.0
_FASTEST = 6.0
_ENTRY_LENGTH = 0.4
_BLIND_SECONDS = 0.5
_MOST_GUESSES = 16


class Match(NamedTuple):
    """Places in the lists of tracks and sightings."""

    track: int
    sighting: int
    stayed: bool
    """It is where it was, though the belt is thought to have moved."""


class Matcher:
    """For one frame. Arrays are indexed by track, then by sighting."""

    def __init__(
        self,
        tracks: Sequence[Track],
        sightings: Sequence[Sighting],
        view: View,
        odometer: Odometer,
        stamps: tuple[float, float],
        sameness: float,
    ) -> None:
        """`stamps` are the last frame's and this one's."""
        self._tracks, self._view, self._odometer = tracks, view, odometer
        self._interval, stamp = stamps[1] - stamps[0], stamps[1]
        self._speed = odometer.speed(stamp) if odometer.is_known(stamp) else None
        self._is_blind = self._interval > _BLIND_SECONDS and not odometer.is_told(stamp)
        # A label that looks like a track says less, the more that all labels look alike.
        self._new_cost, self._missed_cost = _NEW_IN_VIEW - 3 * sameness, _MISSED - 1.7 * sameness
        self._points = np.array([sighting.point for sighting in sightings])
        self._sizes = np.array([sighting.size for sighting in sightings])
        self._last = np.array([track.sighting.point for track in tracks])
        self._travel = np.array([track.travel(odometer, stamp) * track.gain for track in tracks])
        self._ages = stamp - np.array([track.stamp for track in tracks])
        self._unwatched = np.minimum(self._ages, stamp - odometer.fixed_at)
        self._offsets = self._points - self._last[:, None]
        self._looks = np.array([[_unlikeness(t, s) for s in sightings] for t in tracks])
        self._slack = np.array([[_slack(t.sighting, s) for s in sightings] for t in tracks])
        anchors = [track.anchor.sighting for track in tracks]
        self._from_anchors = self._points - np.array([anchor.point for anchor in anchors])[:, None]
        self._anchor_slack = np.array([[_slack(a, s) for s in sightings] for a in anchors])
        self._is_upstream = np.array([track.is_upstream for track in tracks])
        if odometer.direction is None:
            # A label that is coming in would pass for one that is leaving.
            was_in = np.array([_is_well_seen(track.sighting) for track in tracks])
            is_in = np.array([_is_well_seen(sighting) for sighting in sightings])
            is_far = np.linalg.norm(self._offsets, axis=-1) > 0.05
            self._looks[was_in[:, None] & ~is_in & is_far] = np.inf
        is_sudden = self._speed is not None
        stayed = [_STAYED if is_sudden and not track.slipped else _STAYED_AGAIN for track in tracks]
        distances = np.linalg.norm(self._offsets, axis=-1) / (0.004 + self._slack / 10)
        self._staying = np.array(stayed)[:, None] + self._looks + distances**2 / 2

    def best(self) -> list[Match]:
        lowest, matches = self._explained(np.zeros(2))
        # Once the speed is far too high, every label passes for a new one, and nothing corrects it.
        lowest += min(float(self._overspeed(np.array(self._speed or 0.0))), _SUDDEN_CHANGE)
        for prior, change in self._guesses():
            if prior < lowest:
                cost, other = self._explained(change)
                if prior + cost < lowest:
                    lowest, matches = prior + cost, other
        return matches

    def _guesses(self) -> list[tuple[float, Array]]:
        """The changes of the belt's velocity that would put some track on some label."""
        direction = self._odometer.direction
        changes = (self._offsets - self._travel[:, None]) / self._unwatched[:, None, None]
        aside = np.zeros_like(self._looks)
        if direction is not None:
            aside = self._aside(direction)
            changes = (changes @ direction)[..., None] * direction
        priors = self._priors(changes)
        promise = priors + self._looks + aside**2 / 2
        guesses: list[tuple[float, Array]] = []
        for at in zip(*np.unravel_index(promise.argsort(None), promise.shape)):
            if promise[at] > _NEW_AT_EXIT + _MISSED or len(guesses) == _MOST_GUESSES:
                break
            apart = (np.abs(changes[at] - other).max() for _, other in guesses)
            if min(apart, default=math.inf) * self._unwatched[at[0]] > 0.01:
                guesses.append((float(priors[at]), changes[at]))
        return guesses

    def _priors(self, changes: Array) -> Array:
        direction, speed = self._odometer.direction, self._speed or 0.0
        sizes, seconds = np.linalg.norm(changes, axis=-1), self._unwatched[:, None]
        goes_back = self._offsets @ self._odometer.likely_direction < -0.03
        if self._speed is None or direction is None:
            # With no speed to go by, a cut-off label would fit any track.
            priors = _CHANGE * (1 + (self._slack > 0)) + sizes / 3 + _FIRST_REVERSAL * goes_back
        else:
            spread = 0.25 + abs(speed) / 4 + 3 * np.minimum(seconds, 0.3)
            priors = np.minimum(_CHANGE + (sizes / spread) ** 2 / 2, _SUDDEN_CHANGE)
            priors = np.where(goes_back & ((speed > 0.3) | (sizes > 1.0)), _REVERSAL, priors)
            priors = priors + self._overspeed(speed + changes @ direction)
        too_fast = np.linalg.norm(self._offsets, axis=-1) > _FASTEST * self._ages[:, None]
        return np.where(too_fast | self._is_upstream[:, None], np.inf, priors)

    def _overspeed(self, speeds: Array) -> Array:
        usual = max(self._odometer.cruise, 1.0)
        costs: Array = _OVERSPEED * np.maximum(np.abs(speeds) / usual - 1.4, 0)
        return costs

    def _explained(self, change: Array) -> tuple[float, list[Match]]:
        """The cost of the frame and its matches, if the belt's velocity has changed by that."""
        travel = self._travel + change * self._unwatched[:, None]
        moving = self._moving(travel, change)
        costs = np.minimum(moving, self._staying)
        new, missed = self._new(change), self._missed(travel)
        savings = new + missed[:, None] - costs
        total, matches = float(new.sum() + missed.sum()), []
        while savings.max() > 0:
            track, sighting = map(int, np.unravel_index(savings.argmax(), savings.shape))
            total -= savings[track, sighting]
            stayed = self._staying[track, sighting] < moving[track, sighting]
            matches.append(Match(track, sighting, bool(stayed)))
            savings[track], savings[:, sighting] = 0, 0
        return total, matches

    def _moving(self, travel: Array, change: Array) -> Array:
        direction = self._odometer.direction
        if direction is None:
            direction = change / np.linalg.norm(change) if change.any() else np.array([1.0, 0.0])
        misses, run = self._offsets - travel[:, None], np.abs(travel @ direction)[:, None]
        # Parallax, and for a label that comes back, all that the odometer has slipped since.
        drift = (0.05 * np.minimum(self._ages, 2.0) + 0.2 * self._is_upstream)[:, None]
        along = misses @ direction / (0.01 + self._slack + 0.2 * np.minimum(run, 0.6) + drift)
        aside = self._aside(direction)
        costs = self._looks + (along**2 + aside**2) / 2
        costs[self._is_upstream[:, None] & (self._offsets @ direction > _ENTRY_LENGTH)] = np.inf
        # Two labels cannot be in one place, however unlike the boxes and codes are.
        overlaps = np.linalg.norm(misses, axis=-1) < 0.6 * self._sizes
        return np.asarray(np.where(overlaps, np.minimum(costs, _SAME_PLACE), costs))

    def _aside(self, direction: Array) -> Array:
        """How far labels have strayed, in deviations. With no calibration their paths bend."""
        share = 0.06 if self._odometer.is_aligned else 0.4
        run = np.minimum(np.abs(self._from_anchors @ direction), 0.5)
        spread = 0.008 + self._anchor_slack / 2 + share * run
        strayed: Array = self._from_anchors @ across(direction) / spread
        return strayed

    def _new(self, change: Array) -> Array:
        direction = self._odometer.direction
        if direction is None or self._is_blind or (self._speed is None and not change.any()):
            return np.full(len(self._points), _NEW_UNPLACED)
        speed = (self._speed or 0.0) + change @ direction
        reach = 1.3 * max(speed, 0) * self._interval + self._sizes
        costs = []
        for point, size, back in zip(self._points, self._sizes, reach):
            if self._view.depth_inside(point - back * direction) < 0:
                costs.append(_NEW_AT_ENTRY if speed > STANDING else _NEW_UNPLACED)
            else:
                is_at_exit = self._view.depth_inside(point + (size + 0.1) * direction) < 0
                costs.append(_NEW_AT_EXIT if is_at_exit else self._new_cost)
        return np.array(costs)

    def _missed(self, travel: Array) -> Array:
        costs: Array = _MISSED_AGAIN * self._is_upstream
        if self._speed is not None and not self._is_blind:
            for at, (track, point) in enumerate(zip(self._tracks, self._last + travel)):
                if self._view.depth_inside(point) > 0 and not track.is_upstream:
                    costs[at] = _MISSED_AGAIN if track.misses else self._missed_cost
        return costs


def sameness_of(tracks: Sequence[Track], direction: Array | None) -> float:
    """The share of the latest neighbours that have the same code, angle and lane."""
    read = [track for track in tracks[-10:] if track.evidence.confident]
    if direction is None or len(read) < 2:
        return 0.0
    lanes = [track.anchor.sighting.point @ across(direction) for track in read]
    alike = sum(
        abs(apart) < 0.03 and _unlikeness(one, other.anchor.sighting) < 1
        for one, other, apart in zip(read, read[1:], np.diff(lanes))
    )
    return float(alike / max(len(read) - 1, 4))


def _is_well_seen(sighting: Sighting) -> bool:
    return sighting.is_whole or sighting.label.code is not None


def _slack(one: Sighting, other: Sighting) -> float:
    """How far the middle of a cut-off label's box may be from the label's own."""
    return 0.0 if one.is_whole and other.is_whole else 0.4 * max(one.size, other.size)


def _unlikeness(track: Track, sighting: Sighting) -> float:
    last, code, known = track.anchor.sighting, sighting.label.code, track.evidence.confident
    cost = _OTHER_CODE * bool(code and known and identity(code) not in known)
    if _is_well_seen(last) and _is_well_seen(sighting):
        # Only a reading settles which side is up.
        period = math.tau if code and last.label.code else math.pi / 2
        turn = math.remainder(sighting.angle - last.angle, period)
        cost += min((turn / 0.1) ** 2 / 2, _OTHER_ANGLE)
    if last.is_whole and sighting.is_whole:
        cost += min((math.log(sighting.size / last.size) / 0.15) ** 2 / 2, _OTHER_SIZE)
    return cost
