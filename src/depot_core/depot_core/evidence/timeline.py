"""The stamps of one stream of messages, in bounded memory."""

from __future__ import annotations

from collections import deque

import numpy as np

from depot_core.arrays import Array

_KEPT = 3000


class Timeline:
    """Seconds. An arrival is the time on the observer's clock, or on /clock if there is one."""

    def __init__(self) -> None:
        self.count = 0
        self.unstamped = 0
        self.longest_silence = 0.0
        self.worst_step_back = 0.0
        self.worst_leap = 0.0
        """How much further the stamps ever went than the clock did."""
        self.last_arrival: float | None = None
        self._recent: deque[tuple[float, float]] = deque(maxlen=_KEPT)

    def add(self, stamp: float, arrival: float) -> None:
        self.count += 1
        if self.last_arrival is not None:
            self.longest_silence = max(self.longest_silence, arrival - self.last_arrival)
        self.last_arrival = arrival
        # A simulation does begin at zero.
        if stamp == 0 and arrival > 1:
            self.unstamped += 1
            return
        if self._recent:
            last_stamp, last_arrival = self._recent[-1]
            self.worst_step_back = max(self.worst_step_back, last_stamp - stamp)
            self.worst_leap = max(self.worst_leap, stamp - last_stamp - (arrival - last_arrival))
        self._recent.append((stamp, arrival))

    @property
    def stamps(self) -> Array:
        """The latest few thousand."""
        return np.array([stamp for stamp, _ in self._recent])

    @property
    def arrivals(self) -> Array:
        """Those of `stamps`."""
        return np.array([arrival for _, arrival in self._recent])

    @property
    def age(self) -> float | None:
        """How old a message usually is when it arrives."""
        return float(np.median(self.arrivals - self.stamps)) if self._recent else None

    @property
    def period(self) -> float | None:
        """The usual step between stamps."""
        return float(np.median(np.diff(self.stamps))) if len(self._recent) > 1 else None
