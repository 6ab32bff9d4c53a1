"""Tells a lasting sign from one frame's glitch."""

from __future__ import annotations

_FRAMES = 3
# A slow camera cannot be given three frames: a truck must stop within 0.3 s.
_SECONDS = 0.12


class Streak:
    """For how long something has been so in every frame."""

    def __init__(self) -> None:
        self.frames = 0
        self.seconds = 0.0

    def update(self, is_so: bool, since_last_frame: float) -> None:
        self.frames = self.frames + 1 if is_so else 0
        self.seconds = self.seconds + since_last_frame if is_so else 0.0

    @property
    def lasts(self) -> bool:
        return self.frames >= _FRAMES or self.seconds > _SECONDS
