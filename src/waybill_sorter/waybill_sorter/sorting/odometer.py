"""How far the belt has run at any time, and which way: from a speed topic, or from the labels."""

from __future__ import annotations

import math
import statistics
from collections import deque
from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from waybill_sorter.sorting.speed_log import SpeedLog

STANDING = 0.05
"""A belt that is slower is taken to stand."""
_NOMINAL_SPEED = 1.0
_CLEAR_TRAVEL = 0.04
_REVERSING_TRAVEL = 3.0
_RATIO_TRAVEL = 0.1
_MOST_DISAGREEMENTS = 10


class Shift(NamedTuple):
    """How far a label has moved since `stamp`, when the odometer read `reading`."""

    stamp: float
    reading: float
    offset: Array
    along: float
    """The same along the belt, measured at an edge if the label was cut off."""
    is_exact: bool


class Odometer:
    """Its unit is the view's, which is a true metre only on a belt plane."""

    def __init__(self, log: SpeedLog, direction: Array | None, is_metric: bool) -> None:
        self.log = log
        self.direction = self._given_direction = direction
        self.doubted_at = -math.inf
        self.fixed_at = -math.inf
        """When labels last showed how the belt moved."""
        self.epoch = 0
        """Counts the times that earlier readings stopped being comparable with new ones."""
        self._is_metric, self._may_reverse = is_metric, direction is None
        self._heading: Array = np.zeros(2) if direction is None else direction * _CLEAR_TRAVEL / 4
        self._net_travel = 0.0
        self._speed: float | None = None
        self._running_speeds: deque[float] = deque(maxlen=101)
        self._knots: deque[tuple[float, float]] = deque(maxlen=256)
        self._ratios: deque[float] = deque(maxlen=50)
        self._seen_travel = self._told_travel = 0.0
        self._disagreements = 0

    @property
    def scale(self) -> float:
        """Units to a metre of belt. Higher labels seem faster, so the slow ones tell it."""
        return sorted(self._ratios)[len(self._ratios) // 5] if self._ratios else 1.0

    @property
    def cruise(self) -> float:
        """The speed at which it usually runs."""
        return statistics.median(self._running_speeds or [_NOMINAL_SPEED])

    @property
    def likely_direction(self) -> Array:
        """Before `direction` is known, the way that labels have begun to move. Else zeros."""
        length = float(np.linalg.norm(self._heading))
        return self._heading / length if length > _CLEAR_TRAVEL / 8 else np.zeros(2)

    @property
    def is_aligned(self) -> bool:
        """Whether `direction` is more than a first guess."""
        return self._is_metric or bool(np.linalg.norm(self._heading) > 0.2)

    @property
    def is_contradicted(self) -> bool:
        """Whether the labels keep moving otherwise than the topic says."""
        return self._disagreements >= _MOST_DISAGREEMENTS

    def is_told(self, stamp: float) -> bool:
        return self.log.is_live(stamp) and not self._disagreements

    def speed(self, stamp: float) -> float | None:
        return self.log.speed(stamp) * self.scale if self.is_told(stamp) else self._speed

    def is_known(self, stamp: float) -> bool:
        return self.direction is not None and self.speed(stamp) is not None

    def reading(self, stamp: float) -> float:
        """While nothing is known of the belt, it is taken to run."""
        if not self._knots:
            return _NOMINAL_SPEED * stamp
        if self._knots[0][0] < stamp < self._knots[-1][0]:
            return float(np.interp(stamp, *np.array(self._knots).T))
        since, reading = self._knots[-1 if stamp >= self._knots[-1][0] else 0]
        if self.is_told(stamp):
            return reading + self._told(since, stamp) * self.scale
        return reading + (self._speed or 0.0) * (stamp - since)

    def tell(self, stamp: float, speed: float) -> None:
        self.log.add(stamp, speed)
        if not self._knots and self.log.is_live(stamp):
            self._rebase(stamp, speed * self.scale)

    def start_again(self, stamp: float) -> None:
        """Forget what labels have taught it."""
        self.doubted_at = stamp
        if self.fixed_at > -math.inf and not (self._is_metric and self.is_told(stamp)):
            given = self.direction = self._given_direction
            self._heading = np.zeros(2) if given is None else given * _CLEAR_TRAVEL / 4
            self._speed, self.fixed_at = None, -math.inf
            self.epoch += 1
            self._knots.clear()

    def coast(self, stamp: float, lost_time: float) -> None:
        """Go on with nothing seen to move or stand."""
        if self._knots and stamp > self._knots[-1][0]:
            reading, speed = self.reading(stamp), self.speed(stamp)
            if stamp - self.fixed_at > lost_time:
                self._disagreements *= self.is_contradicted
                # Labels leave the view by moving, so an empty belt is more likely to be running.
                if not self.is_told(stamp) and self._running_speeds:
                    speed = self.cruise
            self._add(stamp, reading, speed or 0.0)

    def measure(self, stamp: float, shifts: list[Shift]) -> None:
        """Go on by what one frame's labels did."""
        best = max((shift.is_exact, shift.stamp) for shift in shifts)
        shifts = [shift for shift in shifts if (shift.is_exact, shift.stamp) == best]
        shift = min(shifts, key=lambda shift: abs(shift.along))  # The lowest parcel's.
        seconds, self.fixed_at = stamp - shift.stamp, stamp
        offset = np.mean([shift.offset for shift in shifts], 0)
        if self.direction is None:
            self._find_direction(stamp, offset, seconds, shift.is_exact)
            return
        if self._speed is None:
            self._rebase(stamp, shift.along / seconds)
        elif self._agrees_with_topic(stamp, shift):
            self._add(stamp, self.reading(stamp), self.log.speed(stamp) * self.scale)
        else:
            self._add(stamp, shift.reading + shift.along, shift.along / seconds)
        if shift.is_exact and not self._is_metric and abs(shift.along) > STANDING * seconds:
            self._turn(offset * np.sign(shift.along))
        self._net_travel = min(self._net_travel + shift.along, _REVERSING_TRAVEL)
        if self._may_reverse and self._net_travel < -_CLEAR_TRAVEL and not self.is_told(stamp):
            self._heading, self._net_travel = -self._heading, _CLEAR_TRAVEL
            self._turn(np.zeros(2))
            self._rebase(stamp, -shift.along / seconds)

    def _find_direction(self, stamp: float, offset: Array, seconds: float, is_exact: bool) -> None:
        # The box of a cut-off label grows and shrinks sideways too.
        self._heading = self._heading + offset * (1 if is_exact else 0.1)
        if np.linalg.norm(self._heading) > _CLEAR_TRAVEL:
            way = -1 if self.log.is_live(stamp) and self.log.speed(stamp) < 0 else 1
            self._net_travel = float(np.linalg.norm(self._heading))
            # Later shifts are to outweigh this first guess.
            self._heading = self._heading * (way * _CLEAR_TRAVEL / self._net_travel)
            self._turn(np.zeros(2))
            self._rebase(stamp, way * float(np.linalg.norm(offset)) / seconds)

    def _turn(self, offset: Array) -> None:
        heading = self._heading + offset
        length = float(np.linalg.norm(heading))
        self.direction = heading / length
        self._heading = self.direction * min(length, _REVERSING_TRAVEL)

    def _agrees_with_topic(self, stamp: float, shift: Shift) -> bool:
        if not self.log.is_live(stamp):
            return False
        told = self._told(shift.stamp, stamp)
        if not self._is_metric and shift.is_exact:
            self._learn_scale(shift.along, told)
        told *= self.scale
        # A label at half the camera's height seems twice as fast as the belt.
        agrees = abs(shift.along - 1.3 * told) <= 0.7 * abs(told) + (0.01, 0.05)[not shift.is_exact]
        if shift.is_exact:
            self._disagreements = 0 if agrees else self._disagreements + 1
        return not self._disagreements

    def _learn_scale(self, seen: float, told: float) -> None:
        if seen * told > 0:
            self._seen_travel += abs(seen)
            self._told_travel += abs(told)
        if self._seen_travel >= _RATIO_TRAVEL:
            self._ratios.append(self._seen_travel / self._told_travel)
            self._seen_travel = self._told_travel = 0.0

    def _told(self, since: float, until: float) -> float:
        return self.log.distance(until) - self.log.distance(since)

    def _add(self, stamp: float, reading: float, speed: float) -> None:
        while self._knots and self._knots[-1][0] >= stamp:
            self._knots.pop()
        self._knots.append((stamp, reading))
        self._speed = speed
        if speed > STANDING and (stamp == self.fixed_at or self.is_told(stamp)):
            self._running_speeds.append(speed)

    def _rebase(self, stamp: float, speed: float) -> None:
        self.epoch += 1
        self._knots.clear()
        self._add(stamp, 0.0, speed)
