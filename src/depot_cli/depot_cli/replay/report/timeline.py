"""What a report keeps of a replay as it goes."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from depot_cli.replay.report.bounded import Histogram, Largest, Series
from depot_cli.replay.report.verdicts import Verdicts
from depot_cli.replay.steps import Step
from depot_core.arrays import Array
from depot_core.bags.playback import BadFrame
from depot_core.transforms import heading, matrix_from_quaternion, rigid_transform

CAMERA_GAP, SKIPPED, NO_ODOMETRY, MISSED = "No frames", "Bad frames", "No odometry", "Not detected"
DROPOUT_KINDS = (CAMERA_GAP, SKIPPED, NO_ODOMETRY, MISSED)
JUMP, LOST, SLOW = "Largest jumps of a pose", "Longest misses", "Slowest"

# One lost frame makes an interval twice as long, and jitter is far less.
GAP_INTERVALS = 1.8
_INTERVALS_KEPT = 15
_MISS_SECONDS = 5.0
"""An object that is away for longer had left the view."""
_MOST_OBJECTS = 32
_MOST_DROPOUTS = 200
_MOST_STATES = 60
_WORST_FRAMES = 3


class Dropout(NamedTuple):
    """A stretch with no usable result."""

    kind: str
    start: float
    end: float
    detail: str


class WorstFrame(NamedTuple):
    """A frame to draw, and why."""

    step: Step
    why: str


@dataclass
class Followed:
    """One id's measured poses."""

    identity: str
    name: str
    first_seen: float
    last_seen: float = 0.0
    frames: int = 0
    series: dict[str, Series] = field(default_factory=lambda: defaultdict(Series))
    fixed_position: Array | None = None
    """In the last frame that had it, if that had odometry."""
    fixed_yaw: float = 0.0
    first_miss: Step | None = None


class Timeline:
    """Works from the fields that every detector's JSON has, and from poses where there are some."""

    def __init__(self, needs_odometry: bool = True) -> None:
        self.verdicts = Verdicts()
        self.processed = self.skipped = self.with_detections = 0
        self.seconds = 0.0
        self.fixed_frame = ""
        self.latency, self.detections = Series(), Series()
        self.latencies, self.intervals = Histogram(), Histogram()
        self.objects: dict[str, Followed] = {}
        self.objects_dropped = 0
        kinds = [kind for kind in DROPOUT_KINDS if needs_odometry or kind != NO_ODOMETRY]
        self.dropouts = {kind: Largest[Dropout](_MOST_DROPOUTS) for kind in kinds}
        self.worst = {title: Largest[WorstFrame](_WORST_FRAMES) for title in (JUMP, LOST, SLOW)}
        self.states: list[tuple[float, str]] = []
        self.state_changes = 0
        self._state = ""
        self._running: dict[str, Dropout] = {}
        self._recent_intervals: deque[float] = deque(maxlen=_INTERVALS_KEPT)
        self._last_stamp: float | None = None

    def take(self, step: Step | BadFrame) -> None:
        self._time(step.stamp if isinstance(step, BadFrame) else step.placed.frame.stamp, step)
        self._run(SKIPPED, str(step.error) if isinstance(step, BadFrame) else "")
        if isinstance(step, BadFrame):
            self.skipped += 1
            return
        self.processed += 1
        found = step.outcome.fields["detections"]
        self.with_detections += bool(found)
        self.detections.add(step.seconds, len(found))
        self.latency.add(step.seconds, step.latency_ms)
        self.latencies.add(step.latency_ms)
        self.worst[SLOW].add(step.latency_ms, WorstFrame(step, f"took {step.latency_ms:.1f} ms"))
        self.verdicts.take(step)
        if NO_ODOMETRY in self.dropouts:
            self._run(NO_ODOMETRY, step.placed.situation.placement.not_fixed_because)
        self._follow(step, {str(one["id"]): one for one in found if one.get("id") is not None})
        if step.outcome.state != self._state:
            self._state = step.outcome.state
            self.state_changes += 1
            if len(self.states) < _MOST_STATES:
                self.states.append((step.seconds, self._state))

    def finish(self) -> None:
        """End what was still going on at the last frame."""
        for kind in list(self._running):
            self._run(kind, "")

    def _time(self, stamp: float | None, step: Step | BadFrame) -> None:
        """Gaps are judged by the stamps, since a recorder takes messages in bursts."""
        before, self.seconds = self.seconds, step.seconds
        last, self._last_stamp = self._last_stamp, stamp
        if stamp is None or last is None or stamp <= last:
            return
        interval, recent = stamp - last, self._recent_intervals
        if len(recent) > 2 and interval > GAP_INTERVALS * (usual := statistics.median(recent)):
            missing = round(interval / usual) - 1
            detail = f"about {missing} missing before frame {step.number}"
            self._add(Dropout(CAMERA_GAP, before, step.seconds, detail))
        recent.append(interval)
        self.intervals.add(interval)

    def _run(self, kind: str, fault: str) -> None:
        """A drop-out lasts from the first frame with the fault to the first without."""
        if fault:
            self._running.setdefault(kind, Dropout(kind, self.seconds, self.seconds, fault))
        elif kind in self._running:
            self._add(self._running.pop(kind)._replace(end=self.seconds))

    def _add(self, dropout: Dropout) -> None:
        self.dropouts[dropout.kind].add(dropout.end - dropout.start, dropout)

    def _follow(self, step: Step, found: dict[str, Any]) -> None:
        jumps = []
        for identity, detection in found.items():
            new = Followed(identity, detection["class_id"], step.seconds)
            followed = self.objects.setdefault(identity, new)
            if (miss := followed.first_miss) is not None:
                why = f"{followed.name} {identity} for {step.number - miss.number} frame(s)"
                self._add(Dropout(MISSED, miss.seconds, step.seconds, why))
                self.worst[LOST].add(step.seconds - miss.seconds, WorstFrame(miss, f"missed {why}"))
            followed.first_miss, followed.last_seen = None, step.seconds
            followed.frames += 1
            if detection.get("position") is not None:
                jump = self._measure(step, followed, detection)
                jumps += [] if jump is None else [(jump, f"{followed.name} {identity}")]
        if jumps:
            jump, name = max(jumps)
            self.worst[JUMP].add(jump, WorstFrame(step, f"{name} moved {1000 * jump:.1f} mm"))
        away = [followed for identity, followed in self.objects.items() if identity not in found]
        for followed in away:
            is_recent = step.seconds - followed.last_seen < _MISS_SECONDS
            followed.first_miss = (followed.first_miss or step) if is_recent else None
        surplus = max(len(self.objects) - _MOST_OBJECTS, 0)
        for followed in sorted(away, key=lambda one: (bool(one.first_miss), one.frames))[:surplus]:
            del self.objects[followed.identity]
            self.objects_dropped += 1

    def _measure(self, step: Step, followed: Followed, detection: dict[str, Any]) -> float | None:
        """Gives how far it has moved in the fixed frame since it was last seen."""
        placement = step.placed.situation.placement
        rotation = matrix_from_quaternion(detection["orientation"])
        right, _, ahead = detection["position"]
        turn = math.degrees(math.atan2(-rotation[2, 1], rotation[2, 0]))
        values = {"ahead": ahead, "left": -right, "turn": turn}
        last, followed.fixed_position = followed.fixed_position, None
        if not placement.not_fixed_because:
            self.fixed_frame = placement.anchor
            pose = placement.optical_to_anchor @ rigid_transform(rotation, detection["position"])
            # Unwrapped, so that a yaw near 180 degrees does not leap across the chart.
            followed.fixed_yaw += math.remainder(heading(pose) - followed.fixed_yaw, math.tau)
            followed.fixed_position = position = pose[:3, 3]
            values.update(zip("xyz", position.tolist()), yaw=math.degrees(followed.fixed_yaw))
        for name, value in values.items():
            followed.series[name].add(step.seconds, value)
        if last is None or followed.fixed_position is None:
            return None
        return float(np.linalg.norm(followed.fixed_position - last))
