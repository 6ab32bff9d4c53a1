"""The routing table that is in force, and the chute that it gives a reading."""

from __future__ import annotations

from waybill_sorter.result import Label
from waybill_sorter.sorting.decision import Reason, Route
from waybill_sorter.sorting.settings import WaybillSettings


class Router:
    """Construction raises DepotError if the table cannot be used."""

    def __init__(self, settings: WaybillSettings) -> None:
        self._reject_chute = settings.reject_chute

    def route_label(self, label: Label) -> Route:
        """From one frame alone, as `depot detect` does."""
        return Route(self._reject_chute, Reason.UNROUTED)

    def refresh(self, now: float) -> None:
        """Take up a changed file. It never blocks; a live node calls it from a timer."""
