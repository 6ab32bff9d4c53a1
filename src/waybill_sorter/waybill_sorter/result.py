"""What one frame shows: its labels, and what was read on each."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass

from depot_core.turned_box import TurnedBox
from waybill_sorter.grammar import SortCode


class Fault(str, enum.Enum):
    """Why a label gave no code."""

    UNREAD = "unread"
    """No line on it fits a grammar."""
    CUT_OFF = "cut_off"
    """The code runs out of the frame, or under something."""
    DOUBTFUL = "doubtful"
    """A line fits, but a character is not certain, or two lines give different codes."""


@dataclass(frozen=True)
class Label:
    """A waybill. Boxes are in source pixels. It holds no text but the code and tracking number."""

    box: TurnedBox
    """The paper, with the angle of its text."""
    score: float
    code: SortCode | None = None
    """Only when it can be trusted. Otherwise `fault` says why not."""
    fault: Fault | None = Fault.UNREAD
    confidence: float = 0.0
    """The reader's probability of `code`, or of `suspected`."""
    suspected: SortCode | None = None
    """The likeliest code of a doubtful label. It is evidence for tracking, and never published."""
    carrier: str | None = None
    tracking_number: str | None = None
    line: TurnedBox | None = None
    """Where the code stands."""
    by_prior: bool = False
    """Whether the position prior found that line."""
    logos: tuple[TurnedBox, ...] = ()
    barcodes: tuple[TurnedBox, ...] = ()

    @property
    def angle_deg(self) -> float:
        """How far it is turned from upright, anticlockwise on a screen: -180 to 180."""
        return -math.degrees(math.remainder(self.box.angle, math.tau))


@dataclass(frozen=True)
class WaybillResult:
    """The labels of one frame, the most certain first."""

    labels: tuple[Label, ...] = ()
