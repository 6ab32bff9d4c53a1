"""One time line for frames, which carry stamps, and for everything else, which does not."""

from __future__ import annotations

import math
import statistics
from collections import deque

from depot_core.transforms import JUMP_BACK_SECONDS

_USUAL_PERIOD, _LONGEST_PERIOD = 0.1, 1.0
_OTHER_CLOCK_SECONDS = 5.0


class Clock:
    """Its time is that of the camera's stamps."""

    def __init__(self) -> None:
        self.stamp = self.now = -math.inf
        """The latest frame's, and the latest of the other calls' on their own clock."""
        self.offset = 0.0
        """How far that clock is ahead of the stamps, if it is plainly another."""
        self._stamp_before_jump = -math.inf
        self._raw_stamp: float | None = None
        self._periods: deque[float] = deque(maxlen=9)

    @property
    def period(self) -> float:
        """The usual time between frames."""
        return min(statistics.median(self._periods or [_USUAL_PERIOD]), _LONGEST_PERIOD)

    @property
    def latest(self) -> float:
        return max(self.stamp, self.now - self.offset)

    def frame_time(self, stamp: float | None, now: float | None) -> float:
        """A driver that leaves its stamps at zero gets the time of arrival."""
        is_repeat, self._raw_stamp = stamp == self._raw_stamp, stamp
        if stamp:
            return stamp
        if stamp == 0 and not is_repeat:
            # One zero may be true. If the clocks differ too, the next frame will tell.
            return 0.0 if now is None or now < _OTHER_CLOCK_SECONDS else self.stamp
        return max(self.stamp + _USUAL_PERIOD, 0.0) if now is None else now

    def take_frame(self, stamp: float, now: float | None) -> bool:
        """Whether the times of earlier calls have turned out to be on another clock."""
        if math.isfinite(self.stamp):
            self._periods.append(stamp - self.stamp)
        ahead = 0.0 if now is None else now - stamp
        offset = ahead if abs(ahead) > _OTHER_CLOCK_SECONDS else 0.0
        has_changed = abs(offset - self.offset) > _OTHER_CLOCK_SECONDS
        self.stamp, self.offset = stamp, offset
        return has_changed

    def is_from_before_a_jump(self, stamp: float) -> bool:
        """Whether the frame was already on its way when the other clock jumped back."""
        is_next = 0 <= stamp - self._stamp_before_jump < JUMP_BACK_SECONDS
        return is_next and not math.isfinite(self.stamp)

    def restart(self) -> None:
        self._stamp_before_jump = self.stamp
        self.stamp = self.now = -math.inf


def has_jumped_back(time: float, before: float) -> bool:
    return time < before - JUMP_BACK_SECONDS
