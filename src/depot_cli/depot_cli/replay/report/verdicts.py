"""What a report keeps of a replay's decisions."""

from __future__ import annotations

from collections import Counter, OrderedDict
from typing import Any

from depot_cli.replay.steps import Step

_MOST_LISTED = 200
_MOST_PICTURED = 12
# Each view holds a frame. A parcel is decided long before so many others have come into view.
_MOST_VIEWS = 16


class Verdicts:
    """Counts of all, the first rejects and the first others, and pictures of the first rejects."""

    def __init__(self) -> None:
        self.are_made = False
        """Whether this detector decides anything."""
        self.count = self.rejects = 0
        self.chutes: Counter[tuple[str, str]] = Counter()
        """By chute and reason."""
        self.listed: list[tuple[float, dict[str, Any]]] = []
        """Each with the seconds of its frame."""
        self.pictured: list[tuple[Step, dict[str, Any]]] = []
        self._views: OrderedDict[str, tuple[float, Step]] = OrderedDict()

    def take(self, step: Step) -> None:
        fields = step.outcome.fields
        if "decisions" not in fields:
            return
        self.are_made = True
        for found in fields["detections"]:
            self._view(found, step)
        for decision in fields["decisions"]:
            self._add(decision, step)

    def _view(self, found: dict[str, Any], step: Step) -> None:
        """The best view of a label is the one that holds the most of it."""
        x0, y0, x1, y1 = found["bbox"]
        area = (x1 - x0) * (y1 - y0)
        if found["id"] is not None and area > self._views.get(found["id"], (0.0,))[0]:
            self._views[found["id"]] = area, step
            if len(self._views) > _MOST_VIEWS:
                self._views.popitem(last=False)

    def _add(self, decision: dict[str, Any], step: Step) -> None:
        reason = (decision["reason"] or "").replace("_", " ")
        shown = {**decision, "reason": reason}
        self.count += 1
        self.rejects += bool(reason)
        self.chutes[decision["chute"], reason] += 1
        if (self.rejects if reason else self.count - self.rejects) <= _MOST_LISTED:
            self.listed.append((step.seconds, shown))
        view = self._views.pop(decision["id"], None)
        if reason and view and len(self.pictured) < _MOST_PICTURED:
            self.pictured.append((view[1], shown))
