"""Taking a follower through a bag's events, as time and messages would take its node."""

from __future__ import annotations

import dataclasses
import time
from typing import Iterator

from depot_cli.replay.results_bag import ResultsBag
from depot_cli.replay.steps import Follower, Messages, Step
from depot_core.bags.playback import BadFrame, Event, PlacedFrame, Playback, SensorReading
from depot_core.bags.storage import BagError

# Nothing comes due after so long with no message at all, and a recorder's clock may leap by years.
_MOST_SECONDS_TICKED = 120.0


class Drive:
    """A frame is told only when the next comes, together with what was decided in between."""

    def __init__(
        self, follower: Follower, tick_seconds: float | None, results: ResultsBag | None
    ) -> None:
        self._follower, self._results = follower, results
        self._tick_ns = round((tick_seconds or 0.0) * 1e9)
        self._time_ns: int | None = None
        self._untold: Step | None = None
        self._bad_since: list[BadFrame] = []

    def steps(self, playback: Playback) -> Iterator[Step | BadFrame]:
        """A bag that cannot be read on ends there, and then raises its BagError."""
        try:
            for event in playback:
                self._tick_until(event.time_ns, playback)
                if self._results is not None:
                    self._results.copy(event)
                yield from self._take(event, playback.now)
        except BagError:
            yield from self._finish()
            raise
        yield from self._finish()

    def _take(self, event: Event, now: float | None) -> Iterator[Step | BadFrame]:
        if isinstance(event, PlacedFrame):
            yield from self._tell()
            started = time.perf_counter()
            result = self._follower.step(event)
            latency_ms = 1000 * (time.perf_counter() - started)
            self._untold = Step(event, latency_ms, self._follower.describe(event, result))
            if self._results is not None:
                self._results.take(self._untold)
        elif isinstance(event, BadFrame):
            # A new error, since the old one's traceback holds the frame's bytes.
            error = type(event.error)(str(event.error))
            self._bad_since.append(dataclasses.replace(event, error=error))
            if self._untold is None:
                yield from self._tell()
        elif isinstance(event, SensorReading):
            self._follower.hear(event)
        elif now is not None and not self._tick_ns:
            self._publish(event.time_ns, self._follower.tick(now))

    def _tick_until(self, time_ns: int, playback: Playback) -> None:
        last, self._time_ns = self._time_ns, time_ns
        if last is None or not self._tick_ns:
            return
        end = min(time_ns, last + round(_MOST_SECONDS_TICKED * 1e9))
        for tick_ns in range(last + -last % self._tick_ns, end, self._tick_ns):
            self._publish(tick_ns, self._follower.tick(playback.heard_at(tick_ns)))

    def _finish(self) -> Iterator[Step | BadFrame]:
        self._publish(self._time_ns or 0, self._follower.finish())
        yield from self._tell()

    def _tell(self) -> Iterator[Step | BadFrame]:
        step, bad_frames = self._untold, self._bad_since
        self._untold, self._bad_since = None, []
        if step is not None:
            yield dataclasses.replace(step, outcome=self._follower.completed(step.outcome))
        yield from bad_frames

    def _publish(self, time_ns: int, messages: Messages) -> None:
        if self._results is not None:
            self._results.add(time_ns, messages)
