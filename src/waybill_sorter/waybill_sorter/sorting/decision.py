"""What sorting gives: the parcels that are followed, and one decision for each."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from waybill_sorter.grammar import SortCode


class Reason(str, enum.Enum):
    """Why a parcel goes to the reject chute. The first three are also a label's `Fault`."""

    UNREAD = "unread"
    CUT_OFF = "cut_off"
    DOUBTFUL = "doubtful"
    UNROUTED = "unrouted"
    """The code was read, but no rule gives it a chute."""
    NO_LABEL = "no_label"
    """The photo-eye saw a parcel, and the camera no label on it."""
    CONFLICTING_CODES = "conflicting_codes"
    """Two different codes were read with confidence: on one label, or on one triggered parcel."""


@dataclass(frozen=True)
class Route:
    """Where a parcel goes."""

    chute: str
    reason: Reason | None = None
    """Set if, and only if, it is a reject."""
    row: int | None = None
    """The routing table's row that gave the chute."""


@dataclass(frozen=True)
class Reading:
    """All that frames have shown of a label or a parcel. It has a code or else a reason."""

    code: SortCode | None = None
    reason: Reason | None = None
    confidence: float = 0.0
    carrier: str | None = None
    tracking_number: str | None = None


@dataclass(frozen=True)
class Motion:
    """A label on the belt plane, in the camera's optical frame."""

    pose: Array
    """4x4. +x runs the way the text does, and +z points up from the belt."""
    velocity: Array
    """Metres a second."""


@dataclass(frozen=True)
class Parcel:
    """A label that is followed along the belt, as it is at the step's stamp."""

    id: str
    slot: int
    """Its place in the pool of TF frame names."""
    box: TurnedBox
    """In source pixels, where it was last seen."""
    seen: bool
    """Whether this frame shows it."""
    reading: Reading
    route: Route
    """The decision's once it is `decided`, and until then what it would be now."""
    decided: bool
    motion: Motion | None
    """None with no belt plane."""


@dataclass(frozen=True)
class Decision:
    """The one verdict on a parcel. Times are seconds on the clock of the camera's stamps."""

    id: str
    """`<run>-<number>`. It is the id of its label: of several, the first that was read."""
    stamp: float
    """When `motion` holds: the stamp of the frame that led to it, or the time of a tick."""
    frame_id: str
    deadline: float | None
    """When it reaches the line at its present speed. None unless it is known to move that way."""
    route: Route
    reading: Reading
    motion: Motion | None
    """None with no belt plane. With no label, it is the parcel's middle, mid-view across."""
    slot: int | None
    """Its label's place in the pool of TF frame names. None with no label."""
    box: TurnedBox | None
    """In source pixels, where the label was last seen."""
    frames: int
    """How many times its labels were seen."""
    triggered: bool
    trigger_stamp: float | None = None
    """When it broke the photo-eye's beam, if it is `triggered`."""


@dataclass(frozen=True)
class SortStep:
    """The outcome of one frame."""

    stamp: float
    of_labels: tuple[Parcel | None, ...] = ()
    """One for each of the result's labels. None for those that were not followed."""
    parcels: tuple[Parcel, ...] = ()
    """Every parcel in view, or on its way from there to the line."""
    decisions: tuple[Decision, ...] = ()
    line: Array | None = None
    """(2, 2): the decision line's ends in source pixels, if it is in view and known."""
    line_in_space: Array | None = None
    """(2, 3): its ends in the optical frame, in view or not. None with no belt plane."""
    belt_speed: float | None = None
    """Metres a second, if a topic or the belt plane tells it."""
