"""`--target`: the service calls of a pick, which a bag does not record."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple, Sequence

from transforms3d.euler import euler2mat

from depot_core.errors import DepotError, SettingsError
from depot_core.transforms import rigid_transform
from pallet_perception.guide import Guide
from pallet_perception.pick.selection import Request


class _Call(NamedTuple):
    seconds: float
    text: str
    request: Request | None
    """None releases the target."""


class TargetPlan:
    """A call is repeated before each frame from its time on, until granted or the next is due."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.has_requests = bool(texts)
        self._calls = deque(sorted(map(_parsed, texts), key=lambda call: call.seconds))
        self._refusal: str | None = None
        self._given_up: list[str] = []

    def ask(self, guide: Guide, seconds: float) -> None:
        calls = self._calls
        while calls and calls[0].seconds <= seconds:
            try:
                if calls[0].request is None:
                    guide.release()
                else:
                    guide.select(calls[0].request)
            except DepotError as error:
                self._refusal = f"--target {calls[0].text} was never granted; at last: {error}"
                if len(calls) == 1 or calls[1].seconds > seconds:
                    return
                self._given_up.append(self._refusal)
            self._refusal = None
            calls.popleft()

    def unmet(self) -> list[str]:
        waiting = [f"--target {call.text} is due after the last frame" for call in self._calls]
        if self._refusal is not None:
            waiting[0] = self._refusal
        return self._given_up + waiting


def _parsed(text: str) -> _Call:
    when, _, what = (part.strip() for part in text.rpartition(":"))
    try:
        seconds = _finite(when or "0")
        if what == "release":
            return _Call(seconds, text, None)
        if what.isdecimal():
            return _Call(seconds, text, Request(id=what))
        x, y, z, yaw = map(_finite, what.split(","))
    except ValueError:
        raise SettingsError(
            f"--target takes an id, X,Y,Z,YAW in metres and degrees, or 'release', each after "
            f"an optional 'SECONDS:'; not '{text}'"
        ) from None
    expected = rigid_transform(euler2mat(0, 0, math.radians(yaw)), (x, y, z))
    return _Call(seconds, text, Request(expected=expected))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
