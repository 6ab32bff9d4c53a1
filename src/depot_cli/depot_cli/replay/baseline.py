"""A baseline: JSON lines of a heading, then for each bag its name and a line for each frame."""

from __future__ import annotations

import itertools
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Callable, Dict, Iterator

from depot_cli.replay.differences import FrameComparer
from depot_cli.replay.steps import Step
from depot_cli.replay.tolerances import Tolerances
from depot_core.bags.playback import BadFrame
from depot_core.errors import DepotError

FORMAT = "depot-replay-baseline"
FORMAT_VERSION = 1

Facts = Callable[[Dict[str, Any]], Dict[str, Any]]
"""Picks from a frame's JSON what a baseline keeps."""

_DIFFERENCES_KEPT = 50
_SAME_STAMP = 1e-5


class BaselineError(DepotError):
    """A baseline that cannot be read, or that was made of something else."""


def _line_of(step: Step | BadFrame, facts: Facts) -> dict[str, Any]:
    if isinstance(step, BadFrame):
        return {"stamp": step.stamp, "results": None}
    return {"stamp": step.placed.frame.stamp, "results": facts(step.outcome.fields)}


class BaselineWriter:
    """Holds no path, time or latency, so that the same results give the same bytes."""

    def __init__(self, stream: BinaryIO, kind: str, facts: Facts) -> None:
        self._stream, self._facts = stream, facts
        self._write({"format": FORMAT, "format_version": FORMAT_VERSION, "kind": kind})

    def begin(self, bag: Path) -> None:
        self._write({"bag": bag.resolve().name})

    def take(self, step: Step | BadFrame) -> None:
        self._write(_line_of(step, self._facts))

    def _write(self, line: dict[str, Any]) -> None:
        self._stream.write(json.dumps(line).encode() + b"\n")


class Baseline:
    """Checked whole when it is opened, and then read a line at a time."""

    def __init__(self, path: Path, kind: str, bag_count: int) -> None:
        self.path = path
        lines = self._lines()
        self._check_heading(next(lines, {}), kind)
        names = [str(line["bag"]) for line in lines if "bag" in line]
        if len(names) != bag_count:
            raise BaselineError(
                f"{path} is a baseline of {len(names)} bag(s) ({', '.join(names)}), not of "
                f"{bag_count}; give the same bags in the same order"
            )
        self._sections = itertools.groupby(self._numbered_lines(), key=lambda pair: pair[0])

    def next_bag(self) -> Iterator[dict[str, Any]]:
        """The frames of the next bag."""
        _, section = next(self._sections)
        return (line for _, line in section if "bag" not in line)

    def _numbered_lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        bag = 0
        for line in itertools.islice(self._lines(), 1, None):
            bag += "bag" in line
            if not bag:
                raise BaselineError(f"{self.path} has frames before any bag's name")
            yield bag, line

    def _check_heading(self, heading: dict[str, Any], kind: str) -> None:
        if heading.get("format") != FORMAT:
            raise BaselineError(f"{self.path} is not a baseline; make one with --save-baseline")
        if heading.get("format_version") != FORMAT_VERSION:
            raise BaselineError(
                f"{self.path} has format {heading.get('format_version')!r}, and this release of "
                f"Depot Vision reads format {FORMAT_VERSION}"
            )
        if heading.get("kind") != kind:
            raise BaselineError(f"{self.path} is a baseline of {heading.get('kind')}, not {kind}")

    def _lines(self) -> Iterator[dict[str, Any]]:
        try:
            with self.path.open(encoding="utf-8-sig", errors="replace") as stream:
                for number, text in enumerate(stream, 1):
                    if text.strip():
                        yield self._parsed(number, text)
        except OSError as error:
            raise BaselineError(f"cannot read {self.path}: {error.strerror}") from error

    def _parsed(self, number: int, text: str) -> dict[str, Any]:
        try:
            line = json.loads(text)
        except ValueError:
            line = None
        if not isinstance(line, dict):
            raise BaselineError(f"{self.path}: line {number} is not a line of a baseline")
        return line


@dataclass
class Verdict:
    """How one bag compares."""

    frames: int = 0
    frames_differing: int = 0
    differences: list[str] = field(default_factory=list)
    """The first few."""
    passed: bool = False

    @property
    def summary(self) -> str:
        if not self.frames_differing:
            return f"all {self.frames} frames match the baseline"
        allowed = ", which is allowed" if self.passed else ""
        return f"{self.frames_differing} of {self.frames} frames differ from the baseline{allowed}"


class Comparison:
    """One bag against its part of a baseline."""

    def __init__(self, baseline: Baseline, facts: Facts, tolerances: Tolerances) -> None:
        self._path, self._expected = baseline.path, baseline.next_bag()
        self._facts, self._tolerances = facts, tolerances
        self._comparer = FrameComparer(tolerances)
        self._verdict = Verdict()

    def take(self, step: Step | BadFrame) -> None:
        then, now = next(self._expected, None), _line_of(step, self._facts)
        try:
            differences = self._differences(then, now)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            message = f"{self._path}: frame {step.number} is not as --save-baseline writes it"
            raise BaselineError(message) from error
        self._count(f"frame {step.number} at {step.seconds:.3f} s", differences)

    def verdict(self) -> Verdict:
        """Call once, after the last frame."""
        verdict = self._verdict
        for _ in self._expected:
            self._count(f"frame {verdict.frames}", ["it is in the baseline but not in the bag"])
        verdict.passed = verdict.frames_differing <= self._tolerances.frames * verdict.frames
        return verdict

    def _differences(self, then: dict[str, Any] | None, now: dict[str, Any]) -> list[str]:
        if then is None:
            return ["it is in the bag but not in the baseline"]
        if not math.isclose(then["stamp"] or 0, now["stamp"] or 0, rel_tol=0, abs_tol=_SAME_STAMP):
            return [f"its stamp is {now['stamp']}, not {then['stamp']}: is it the same recording?"]
        if (then["results"] is None) != (now["results"] is None):
            return [f"it was skipped {'this time' if then['results'] else 'in the baseline'}"]
        return list(self._comparer.differences(then["results"], now["results"]))

    def _count(self, frame: str, differences: list[str]) -> None:
        verdict = self._verdict
        verdict.frames += 1
        verdict.frames_differing += bool(differences)
        room = _DIFFERENCES_KEPT - len(verdict.differences)
        verdict.differences += [f"{frame}: {difference}" for difference in differences[:room]]
