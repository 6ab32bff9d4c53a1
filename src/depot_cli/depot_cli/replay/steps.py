"""What a replay makes of each frame, for the things that print, save and compare it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Protocol, Sequence, Tuple

from depot_core.arrays import Array
from depot_core.bags.inputs import BagInput
from depot_core.bags.playback import BadFrame, PlacedFrame, SensorReading
from depot_core.frame_names import FramePool

Messages = Iterable[Tuple[str, Any]]
"""Topics as the node names them, and messages made for a bag."""


@dataclass(frozen=True)
class Outcome:
    """A detector's answer to a frame. What may not be wanted is made on request."""

    fields: dict[str, Any]
    """As in the JSON."""
    warnings: tuple[str, ...]
    """As in the node's diagnostics."""
    state: str
    """A few words for the report, which lists their changes. May be empty."""
    text: Callable[[], list[str]]
    picture: Callable[[], Array]
    """Can be kept, and called after later frames."""
    messages: Callable[[], Messages]


class Follower(ABC):
    """A detector's state over one bag: all that its node does besides talking."""

    @abstractmethod
    def step(self, placed: PlacedFrame) -> Any:
        """The work that is timed."""

    @abstractmethod
    def describe(self, placed: PlacedFrame, result: Any) -> Outcome:
        """Of the result that `step` has just given."""

    @abstractmethod
    def tick(self, now: float) -> Messages:
        """What the node's timers would publish between frames. See `Replayer.tick_seconds`."""

    def hear(self, reading: SensorReading) -> None:
        """Only a detector whose input names sensors is told of any."""
        raise NotImplementedError

    def finish(self) -> Messages:
        """What the node would publish as it stops."""
        return ()

    def completed(self, outcome: Outcome) -> Outcome:
        """The last outcome that was described, with what has come about since."""
        return outcome

    def unmet_requests(self) -> list[str]:
        """At the end, why each of the user's requests that was never granted was not."""
        return []


@dataclass(frozen=True)
class Replayer:
    """What a replay needs of a kind of detector, besides what files do."""

    bag_input: BagInput
    frame_stem: str
    """Of the TF frames that it publishes."""
    make_follower: Callable[[Any, FramePool, Sequence[str]], Follower]
    """From the pipeline, the names for its TF frames, and the texts of `--target`."""
    baseline_facts: Callable[[dict[str, Any]], dict[str, Any]]
    """Picks from a frame's JSON what a baseline keeps and compares."""
    tick_seconds: float | None = None
    """The period of the node's timer. None ticks at each transform instead, by `Playback.now`."""
    needs_odometry: bool = False
    frames_are_private: bool = False
    """Whether they show personal details, which no output may then hold."""


def only(fields: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: fields[name] for name in names}


@dataclass(frozen=True)
class Step:
    """A frame that was processed."""

    placed: PlacedFrame
    latency_ms: float
    outcome: Outcome

    @property
    def number(self) -> int:
        return self.placed.number

    @property
    def seconds(self) -> float:
        return self.placed.seconds


class Sink(Protocol):
    """Something that is told of every frame, in order."""

    def take(self, step: Step | BadFrame) -> None: ...
