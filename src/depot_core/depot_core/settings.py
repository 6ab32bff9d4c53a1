"""Settings that are declared once, for ROS parameters, `--param`, validation and the docs."""

from __future__ import annotations

import dataclasses
import difflib
import math
import numbers
from dataclasses import dataclass
from typing import Any, Iterable, Mapping, Sequence, TypeVar

from depot_core.errors import DepotError, SettingsError

_Value = TypeVar("_Value", bool, int, float, str)
_Settings = TypeVar("_Settings", bound="Settings")

_TYPE_IN_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_ACCEPTED_TYPES = {bool: bool, int: numbers.Integral, float: numbers.Real, str: str}


def setting(
    default: _Value,
    meaning: str,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: Sequence[_Value] = (),
) -> _Value:
    """Declare a field of a `Settings` class. Its type is the default's; the range is inclusive."""
    rules = {"meaning": meaning, "low": low, "high": high, "choices": tuple(choices)}
    return dataclasses.field(default=default, metadata=rules)


@dataclass(frozen=True)
class Declaration:
    """What one setting means and which values it takes."""

    name: str
    type: type
    default: Any
    meaning: str
    low: float | None
    high: float | None
    choices: tuple[Any, ...]

    @property
    def allowed(self) -> str:
        """The choices or the range in words; empty if any value of the type will do."""
        if self.choices:
            return ", ".join(map(str, self.choices))
        if self.low is not None and self.high is not None:
            return f"{self.low:g} to {self.high:g}"
        if self.low is not None:
            return f"{self.low:g} or more"
        return "" if self.high is None else f"{self.high:g} or less"

    def validated(self, value: object) -> Any:
        """The value as this setting's own type."""
        # To Python a bool is an int, but `threads: true` is a mistake.
        is_misplaced_bool = isinstance(value, bool) and self.type is not bool
        if is_misplaced_bool or not isinstance(value, _ACCEPTED_TYPES[self.type]):
            raise self._refusal(_TYPE_IN_WORDS[self.type], value)
        typed = self.type(value)
        if self.type is float and not math.isfinite(typed):
            raise self._refusal("a finite number", value)
        if self.choices and typed not in self.choices:
            raise self._refusal(f"one of {self.allowed}", value)
        too_low = self.low is not None and typed < self.low
        if too_low or (self.high is not None and typed > self.high):
            raise self._refusal(self.allowed, value)
        return typed

    def parsed(self, text: str) -> Any:
        """The value that text from a command line stands for."""
        try:
            if self.type is bool:
                return {"true": True, "false": False}[text.lower()]
            return self.type(text)
        except (KeyError, ValueError):
            raise self._refusal(_TYPE_IN_WORDS[self.type], text) from None

    def _refusal(self, expected: str, value: object) -> SettingsError:
        return SettingsError(f"setting '{self.name}' must be {expected}, not {value!r}")


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose fields come from `setting`. Every instance is valid."""

    def __post_init__(self) -> None:
        for declared in self.declarations():
            value = declared.validated(getattr(self, declared.name))
            object.__setattr__(self, declared.name, value)

    @classmethod
    def declarations(cls) -> tuple[Declaration, ...]:
        """Every setting, those of base classes first."""
        return tuple(
            Declaration(field.name, type(field.default), field.default, **field.metadata)
            for field in dataclasses.fields(cls)
        )

    @classmethod
    def declaration(cls, name: str) -> Declaration:
        """One setting by its name."""
        by_name = {declared.name: declared for declared in cls.declarations()}
        if name not in by_name:
            raise SettingsError(f"unknown setting '{name}'; {suggest_name(name, list(by_name))}")
        return by_name[name]

    def updated(self: _Settings, changes: Mapping[str, object]) -> _Settings:
        """A copy with all of the changes, if every one of them is valid."""
        for name in changes:
            self.declaration(name)
        return dataclasses.replace(self, **changes)

    def assigned(self: _Settings, assignments: Iterable[str]) -> _Settings:
        """A copy changed by texts of the form `NAME=VALUE`, or ROS's `NAME:=VALUE`."""
        changes = {}
        for assignment in assignments:
            name, equals, text = assignment.partition("=")
            if not equals:
                raise SettingsError(f"expected NAME=VALUE, not {assignment!r}")
            declared = self.declaration(name.rstrip(":").strip())
            changes[declared.name] = declared.parsed(text.strip())
        return self.updated(changes)


def suggest_name(unknown: str, known: Sequence[str]) -> str:
    """The end of a message about a name that is not known."""
    near = difflib.get_close_matches(unknown, known, n=1)
    return f"did you mean '{near[0]}'?" if near else f"the names are {', '.join(known)}"


def markdown_table(declarations: Iterable[Declaration]) -> str:
    """The declarations as a table for the docs."""
    rows = ["| Name | Type | Default | Allowed | Meaning |", "|---|---|---|---|---|"]
    for declared in declarations:
        default = str(declared.default).lower() if declared.type is bool else declared.default
        shown = '""' if default == "" else default
        cells = (f"`{declared.name}`", declared.type.__name__, f"`{shown}`", declared.allowed)
        rows.append(f"| {' | '.join(cells)} | {declared.meaning} |")
    return "\n".join(rows)


@dataclass(frozen=True)
class DetectorSettings(Settings):
    """What every detector has."""

    min_score: float = setting(0.5, "Detections that score less are dropped.", low=0.0, high=1.0)
    model: str = setting("", "Path of an ONNX model. Empty takes the shipped one.")
    provider: str = setting(
        "auto",
        "Where inference runs. If it is not available, the next of TensorRT, CUDA and the CPU "
        "is taken.",
        choices=("auto", "tensorrt", "cuda", "cpu"),
    )
    threads: int = setting(1, "CPU threads for inference.", low=1, high=64)


@dataclass(frozen=True)
class DepthSettings(DetectorSettings):
    """How depth images and point clouds are read."""

    depth_is_range: bool = setting(
        False, "Depth images hold the distance along each ray, not z. Clouds are not affected."
    )
    depth_is_rectified: bool = setting(
        False,
        "Depth images have had their distortion removed, so the calibration's projection matrix "
        "applies and its distortion does not.",
    )
    depth_unit: float = setting(
        0.0,
        "Metres per unit of depth or of a cloud's coordinates. 0 reads integers as millimetres "
        "and floats as metres, or as millimetres if they are too large to be metres.",
        low=0.0,
        high=1.0,
    )
    cloud_axes: str = setting(
        "auto",
        "A cloud's axes: `optical` is x right, y down, z forward; `x-forward` is x forward, "
        "y left, z up. `auto` takes the one along which the points lie.",
        choices=("auto", "optical", "x-forward"),
    )


def check_entries(
    entries: Mapping[Any, Any],
    known: Sequence[str],
    required: Sequence[str],
    fault: type[DepotError],
) -> None:
    """Raise `fault` for a stored file's first unknown or missing entry."""
    for key in entries:
        if key not in known:
            raise fault(f"unknown entry '{key}'; {suggest_name(str(key), known)}")
    for key in required:
        if key not in entries:
            raise fault(f"it has no {key}")
