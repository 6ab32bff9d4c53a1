"""Everything that depends on earlier frames. The node and `depot replay` both run this."""

from __future__ import annotations

from depot_core.frame import ImageFrame
from waybill_sorter.result import WaybillResult
from waybill_sorter.sorting.decision import Decision, SortStep
from waybill_sorter.sorting.router import Router
from waybill_sorter.sorting.settings import WaybillSettings


class Sorter:
    """Any thread may call it. Construction raises DepotError for a bad table or belt plane."""

    def __init__(self, settings: WaybillSettings, run: str | None = None) -> None:
        """`run` starts every id. It is new each time unless given, as a replay does."""
        self.settings = settings
        self.router = Router(settings)

    def configure(self, settings: WaybillSettings) -> None:
        """Change settings and keep the parcels. If it raises DepotError, nothing has changed."""

    def step(self, frame: ImageFrame, result: WaybillResult, now: float | None = None) -> SortStep:
        """Take a frame's labels. `now` is the clock of the other calls, if it is not the stamps'."""
        return SortStep(frame.stamp or 0.0)

    def trigger(self, now: float, blocked: bool) -> None:
        """The photo-eye's state: on each change, or all the time."""

    def belt_speed(self, now: float, speed: float) -> None:
        """Metres a second, and negative when the belt runs back."""

    def tick(self, now: float) -> tuple[Decision, ...]:
        """What cannot wait for another frame. Call it every 20 ms or so."""
        return ()

    def finish(self) -> tuple[Decision, ...]:
        """Decide every pending parcel, as the node stops or the recording ends."""
        return ()

    @property
    def warnings(self) -> tuple[str, ...]:
        """What is wrong at present, for diagnostics: a refused table, a stuck eye, and so on."""
        return ()
