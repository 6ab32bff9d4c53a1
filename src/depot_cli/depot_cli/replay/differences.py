"""How one frame's results differ from those of a baseline, for any kind of detector."""

from __future__ import annotations

import itertools
import json
import math
from typing import Any, Iterator

import numpy as np

from depot_cli.replay.tolerances import Tolerances


class FrameComparer:
    """Over one bag, since ids may be numbered otherwise but must follow the same objects."""

    def __init__(self, tolerances: Tolerances) -> None:
        self._tolerances = tolerances
        self._id_now: dict[Any, Any] = {}
        self._id_then: dict[Any, Any] = {}

    def differences(self, then: Any, now: Any, path: str = "") -> Iterator[str]:
        """A field's name says how it is compared."""
        name = path.rpartition(".")[2]
        if then is None or now is None:
            if then is not now:
                yield _changed(path, then, now)
        elif name == "detections":
            yield from self._of_detections(then, now)
        elif name == "id" or (name.endswith("_id") and name not in ("class_id", "frame_id")):
            yield from self._of_ids(then, now, path)
        elif (measured := self._measure(name, then, now)) is not None:
            amount, limit, unit = measured
            if not amount <= limit:
                yield f"{path} differs by {amount:.4g}{unit}, and {limit:g}{unit} is allowed"
        elif isinstance(then, dict):
            for key in then:
                yield from self.differences(then[key], now.get(key), f"{path}.{key}".lstrip("."))
        elif isinstance(then, list) and len(then) == len(now):
            for index, pair in enumerate(zip(then, now)):
                yield from self.differences(*pair, f"{path}[{index}]")
        elif then != now:
            yield _changed(path, then, now)

    def _measure(self, name: str, then: Any, now: Any) -> tuple[float, float, str] | None:
        """The difference, its limit and their unit, for what is a quantity."""
        allowed = self._tolerances
        if name == "position":
            return math.dist(then, now), allowed.position, " m"
        if name == "orientation":
            return _degrees_between(then, now), allowed.angle, " deg"
        if name == "bbox":
            return float(np.abs(np.subtract(then, now)).max()), allowed.bbox, " px"
        if not isinstance(now, float):
            return None
        if name == "score":
            return abs(now - then), allowed.score, ""
        if name.endswith("_deg"):
            return abs(math.remainder(now - then, 360)), allowed.angle, " deg"
        return abs(now - then), allowed.position, " m"

    def _of_detections(self, then: list[Any], now: list[Any]) -> Iterator[str]:
        """Paired by their boxes, since two at one distance may be listed either way round."""
        pairs = sorted(
            (math.dist(old["bbox"], new["bbox"]), old_at, new_at)
            for (old_at, old), (new_at, new) in itertools.product(enumerate(then), enumerate(now))
        )
        lost, added = dict(enumerate(then)), dict(enumerate(now))
        for _, old_at, new_at in pairs:
            if old_at in lost and new_at in added:
                path = f"detections[{new_at}]"
                yield from self.differences(lost.pop(old_at), added.pop(new_at), path)
        for detections, fate in ((lost, "is missing"), (added, "is new")):
            for found in detections.values():
                yield f"a {found['class_id']} at {[round(side) for side in found['bbox']]} {fate}"

    def _of_ids(self, then: Any, now: Any, path: str) -> Iterator[str]:
        if (self._id_now.get(then, now), self._id_then.get(now, then)) != (now, then):
            yield f"{path} {now} follows another object than the baseline's {then} did"
        self._id_now[then], self._id_then[now] = now, then


def _degrees_between(first: list[float], second: list[float]) -> float:
    """From the chord between the quaternions, which is exactly 0 for equal ones."""
    chord = min(math.dist(first, second), math.dist(first, np.negative(second)))
    return math.degrees(4 * math.asin(min(chord / 2, 1.0)))


def _changed(path: str, then: Any, now: Any) -> str:
    return f"{path} was {json.dumps(then)} and is {json.dumps(now)}"
