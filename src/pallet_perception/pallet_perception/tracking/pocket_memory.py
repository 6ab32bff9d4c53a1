"""What is known of one pocket from all the frames that looked into it."""

from __future__ import annotations

from collections import deque

from pallet_perception.tracking.streak import Streak

# A small or deep obstacle shows in some frames only, but always at the same depth.
_FRAMES_KEPT, _SAME_DEPTH = 12, 0.05


class PocketMemory:
    """A camera sees deepest from afar, so neither verdict lapses when it sees less."""

    def __init__(self) -> None:
        self.seen_depth = 0.0
        self._blocked_at: float | None = None
        self._blocked, self._cleared = Streak(), Streak()
        self._recent: deque[float | None] = deque(maxlen=_FRAMES_KEPT)

    @property
    def clear(self) -> bool | None:
        """As `Pocket.clear`."""
        if self._blocked_at is not None:
            return False
        return True if self.seen_depth > 0 else None

    def update(self, clear: bool | None, depth: float, elapsed: float) -> None:
        """One frame's verdict, with the depth of the obstacle or of the free space."""
        obstacles = [earlier for earlier in self._recent if earlier is not None]
        self._recent.append(depth if clear is False else None)
        is_repeat = any(abs(depth - earlier) < _SAME_DEPTH for earlier in obstacles)
        self._blocked.update(clear is False, elapsed)
        if clear is False and (self._blocked.lasts or is_repeat):
            self._blocked_at, self.seen_depth = depth, 0.0
        self._cleared.update(bool(clear) and depth > (self._blocked_at or 0.0), elapsed)
        if self._cleared.lasts and (self._blocked_at is None or not obstacles):
            self._blocked_at, self.seen_depth = None, max(self.seen_depth, depth)
