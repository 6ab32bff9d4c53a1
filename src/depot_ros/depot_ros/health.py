"""What a node reports on /diagnostics."""

from __future__ import annotations

import statistics
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticStatus

_TIMINGS_KEPT = 300
_RATE_SECONDS = 2.0
_COUNTS = ("received", "processed", "dropped", "failed")


@dataclass(frozen=True)
class Timing:
    """One frame's way through the node, in monotonic seconds."""

    received_at: float
    published_at: float
    pipeline: float

    @property
    def latency(self) -> float:
        return self.published_at - self.received_at


class Health:
    """Counts, timings and faults, written by the executor and the worker alike."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._timings: deque[Timing] = deque(maxlen=_TIMINGS_KEPT)
        self._heard_at = time.monotonic()
        self._fault = ""
        self._last_error = ""
        self._warnings: tuple[str, ...] = ()

    def start_afresh(self) -> None:
        """After a transition, an earlier fault and an earlier silence no longer count."""
        with self._lock:
            self._heard_at = time.monotonic()
            self._fault, self._warnings = "", ()

    def frame_received(self, dropped: int) -> None:
        """`dropped` is the number of earlier frames that this one takes the place of."""
        with self._lock:
            self._heard_at = time.monotonic()
            self._counts.update(received=1, dropped=dropped)

    def frame_processed(self, timing: Timing, warnings: tuple[str, ...]) -> None:
        with self._lock:
            self._counts["processed"] += 1
            self._timings.append(timing)
            self._fault, self._warnings = "", warnings

    def frame_failed(self, cause: str) -> None:
        with self._lock:
            self._counts["failed"] += 1
        self.fail(cause)

    def fail(self, cause: str) -> None:
        with self._lock:
            self._fault = self._last_error = cause

    def summary(
        self, camera_topics: list[str], camera_timeout: float, lasting: tuple[str, ...]
    ) -> tuple[bytes, str]:
        """The level and its reasons. A node that is not active has no camera topics.

        The `lasting` warnings do not depend on frames, so no other fault hides them.
        """
        with self._lock:
            level, reasons = DiagnosticStatus.ERROR, [self._fault]
            if camera_topics and time.monotonic() - self._heard_at > camera_timeout:
                reasons = [f"the camera is silent: no frames on {' or '.join(camera_topics)}"]
            elif not self._fault:
                level = DiagnosticStatus.WARN
                reasons = list(self._warnings) if camera_topics else ["not active"]
        reason = "; ".join([*reasons, *lasting])
        return (level, reason) if reason else (DiagnosticStatus.OK, "running")

    def figures(self) -> dict[str, str]:
        with self._lock:
            timings = list(self._timings)
            figures = {f"frames_{name}": str(self._counts[name]) for name in _COUNTS}
            figures["last_error"] = self._last_error
        since = time.monotonic() - _RATE_SECONDS
        rate = sum(timing.published_at > since for timing in timings) / _RATE_SECONDS
        figures["rate_hz"] = f"{rate:.1f}"
        durations = {
            "latency_ms": [timing.latency for timing in timings],
            "pipeline_ms": [timing.pipeline for timing in timings],
            "overhead_ms": [timing.latency - timing.pipeline for timing in timings],
        }
        for name, seconds in durations.items():
            figures[name] = f"{1000 * statistics.median(seconds):.2f}" if seconds else ""
        return figures
