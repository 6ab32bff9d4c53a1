"""The belt speeds that a topic gave, and the distance that they add up to."""

from __future__ import annotations

import bisect
import math

FASTEST = 10.0
"""Metres a second. A speed beyond it is in some other unit."""
_STALE_SECONDS = 1.0
_MOST_SAMPLES = 8192


class SpeedLog:
    """Each speed holds until the next."""

    def __init__(self) -> None:
        self._stamps: list[float] = []
        self._samples: list[tuple[float, float]] = []
        self.refused: float | None = None
        """The last speed, if it was none that a belt has."""

    def add(self, stamp: float, speed: float) -> None:
        self.refused = None if math.isfinite(speed) and abs(speed) <= FASTEST else speed
        if self.refused is not None:
            return
        stamp = max([stamp, *self._stamps[-1:]])
        self._samples.append((self.distance(stamp) if self._stamps else 0.0, speed))
        self._stamps.append(stamp)
        if len(self._stamps) > _MOST_SAMPLES:
            del self._stamps[: _MOST_SAMPLES // 2], self._samples[: _MOST_SAMPLES // 2]

    def is_live(self, stamp: float) -> bool:
        return bool(self._stamps) and stamp - self._stamps[-1] < _STALE_SECONDS

    def speed(self, stamp: float) -> float:
        return self._samples[self._at(stamp)][1]

    def distance(self, stamp: float) -> float:
        at = self._at(stamp)
        distance, speed = self._samples[at]
        return distance + speed * (stamp - self._stamps[at])

    def _at(self, stamp: float) -> int:
        return max(bisect.bisect_right(self._stamps, stamp) - 1, 0)
