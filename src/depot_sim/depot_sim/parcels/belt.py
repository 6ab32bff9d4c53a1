"""A conveyor under a camera, with a photo-eye, stops, and the truth about each parcel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from depot_core.calibration import Calibration
from depot_core.frame import ImageFrame
from waybill_sorter.grammar import SortCode


class Stop(NamedTuple):
    """The belt brakes at `start`, stands for `seconds`, and may run `back` metres meanwhile."""

    start: float
    seconds: float
    back: float = 0.0


@dataclass(frozen=True)
class BeltPlan:
    """What to simulate. Time starts at 0, with the view empty. Lengths are metres."""

    count: int = 20
    seed: int = 0
    speed: float = 1.5
    stops: tuple[Stop, ...] = ()
    size: tuple[int, int] = (2012, 1518)
    px_per_mm: float = 3.0
    unlabelled: float = 0.0
    """The share of parcels with no label."""
    relabelled: float = 0.0
    """The share with two labels that differ."""


class BeltParcel(NamedTuple):
    """The truth. `chute` is what `Belt.routing_table` gives it, or None for a reject."""

    number: int
    codes: tuple[SortCode, ...]
    chute: str | None


class Belt:
    """`Belt(plan, fonts)`. The belt runs to the right, and the eye is at the view's left edge."""

    calibration: Calibration
    parcels: list[BeltParcel]
    duration: float
    """Seconds until the last parcel is well past the view."""

    def frame(self, stamp: float) -> ImageFrame:
        """Monochrome, with the calibration, that stamp and the frame id `camera`."""
        raise NotImplementedError

    def speed(self, stamp: float) -> float:
        raise NotImplementedError

    def trigger_edges(self) -> list[tuple[float, bool]]:
        """Each change of the eye, in order: its time, and whether the beam is then blocked."""
        raise NotImplementedError

    def routing_table(self) -> str:
        """CSV that sends each parcel to its `chute`."""
        raise NotImplementedError

    # Also: `plane` (waybill_sorter.sorting.plane.BeltPlane; save with `write_plane(path, plane)`),
    # and `Score.of(belt, decisions)` in belt_score.py, with counts right/rejected/wrong/twice/never.
