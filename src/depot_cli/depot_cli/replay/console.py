"""A replay on standard output and standard error, and as pictures."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from depot_cli.output import report_error
from depot_cli.replay.steps import Step
from depot_cli.result_lines import print_json, print_text
from depot_cli.sources import frame_picture_path
from depot_core.bags.playback import BadFrame
from depot_core.files import write_image

# A fault in every frame of a long bag must not bury the rest.
_TIMES_SHOWN = 3
_KINDS_KEPT = 20


class Printer:
    """Each frame's results, as text or JSON."""

    def __init__(self, source: Path, as_json: bool) -> None:
        self._source, self._as_json = source, as_json

    def take(self, step: Step | BadFrame) -> None:
        if isinstance(step, BadFrame):
            return
        if self._as_json:
            frame, fields = step.placed.frame, step.outcome.fields
            print_json(self._source, step.number, frame, step.latency_ms, fields)
        else:
            lines = step.outcome.text()
            print_text(self._source, step.number, step.seconds, step.latency_ms, lines)


class PictureSaver:
    """A picture for each frame, named by its number."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def take(self, step: Step | BadFrame) -> None:
        if isinstance(step, Step):
            write_image(frame_picture_path(self._folder, step.number), step.outcome.picture())


class Tally:
    """Counts frames and their faults. Faults that differ only in their figures are one kind."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self.processed = self.skipped = 0
        self.seconds = 0.0
        self.decided: Counter[str | None] = Counter()
        """By the reason for a reject."""
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def take(self, step: Step | BadFrame) -> None:
        self.seconds = step.seconds
        if isinstance(step, BadFrame):
            self.skipped += 1
            if 0 < self._note(f"skipped: {step.error}") <= _TIMES_SHOWN:
                report_error(f"{self._source}: frame {step.number}: {step.error}")
            return
        self.processed += 1
        self.decided.update(made["reason"] for made in step.outcome.fields.get("decisions", ()))
        for warning in (*step.placed.situation.placement.warnings, *step.outcome.warnings):
            self._note(warning)

    def decisions_text(self) -> str:
        counts = (f"{count} {reason or 'routed'}" for reason, count in self.decided.most_common())
        return f"{sum(self.decided.values())} decided: {', '.join(counts).replace('_', ' ')}"

    def warnings(self) -> list[str]:
        total = self.processed + self.skipped
        return [
            f"{self._source}: {count} of {total} frames: {self._first[kind]}"
            for kind, count in self._counts.items()
        ]

    def _note(self, fault: str) -> int:
        """How often its kind has come, or 0 if there are too many kinds to keep."""
        kind = re.sub(r"\d+", "0", fault)
        if kind in self._first or len(self._first) < _KINDS_KEPT:
            self._first.setdefault(kind, fault)
            self._counts[kind] += 1
        return self._counts[kind]
