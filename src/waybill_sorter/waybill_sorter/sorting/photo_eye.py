"""The stretches of belt that broke the photo-eye's beam. Each is one parcel."""

from __future__ import annotations

from dataclasses import dataclass

from waybill_sorter.sorting.decision import Decision
from waybill_sorter.sorting.odometer import STANDING, Odometer

# An edge comes before the frames that say how the belt moved at that time.
_UNSETTLED_SECONDS = 2.0
_REMEMBERED = 64


@dataclass
class Edge:
    """The odometer as the beam changed."""

    stamp: float
    reading: float


@dataclass(eq=False)
class Stretch:
    """From a parcel's front to its back."""

    stamp: float
    front: Edge
    back: Edge
    is_stuck: bool = False
    is_settled: bool = False
    """It has been decided, or was too short to be a parcel."""
    decision: Decision | None = None

    @property
    def length(self) -> float:
        return self.back.reading - self.front.reading

    def distance_to(self, reading: float) -> float:
        """Negative within it."""
        return max(self.front.reading - reading, reading - self.back.reading)


class PhotoEye:
    """It measures in belt and not in time, so that a stop or a jog back splits no parcel."""

    def __init__(self) -> None:
        self.stretches: list[Stretch] = []
        self.blocking: Stretch | None = None
        self.is_in_use = False
        self._epoch = -1

    def change(self, odometer: Odometer, stamp: float, blocked: bool, gap: float) -> None:
        """A gap of less than `gap` metres is a bounce."""
        self.is_in_use = True
        if blocked == (self.blocking is not None):
            return
        self._reread(odometer, stamp)
        edge = Edge(stamp, odometer.reading(stamp))
        stretch = self.blocking or self._returning(odometer, edge, gap * odometer.scale)
        if stretch is None:
            stretch = Stretch(stamp, edge, edge)
            self.stretches.append(stretch)
        _extend(stretch, edge)
        self.blocking = stretch if blocked else None

    def update(self, odometer: Odometer, stamp: float, longest: float) -> None:
        """Lengthen what is in the beam, up to `longest` metres."""
        self._reread(odometer, stamp)
        if self.blocking and stamp > self.blocking.back.stamp:
            _extend(self.blocking, Edge(stamp, odometer.reading(stamp)))
            is_known_to_run = odometer.is_told(stamp) or odometer.fixed_at == stamp
            if self.blocking.length > longest * odometer.scale and is_known_to_run:
                self.blocking.is_stuck = True
        settled = [stretch for stretch in self.stretches if stretch.is_settled]
        old = set(settled[:-_REMEMBERED])
        self.stretches = [stretch for stretch in self.stretches if stretch not in old]

    def nearest(self, reading: float, reach: float) -> Stretch | None:
        near = [stretch for stretch in self.stretches if stretch.distance_to(reading) <= reach]
        return min(near, key=lambda stretch: stretch.distance_to(reading), default=None)

    def _returning(self, odometer: Odometer, edge: Edge, gap: float) -> Stretch | None:
        """Whatever enters the beam backwards has been through it before."""
        runs_back = (odometer.speed(edge.stamp) or 0.0) < -STANDING
        stretch = self.nearest(edge.reading, max(gap, 0.3 * runs_back))
        if stretch and stretch.is_settled and not stretch.decision:
            stretch.is_settled = False
        return stretch

    def _reread(self, odometer: Odometer, stamp: float) -> None:
        is_rebased, self._epoch = self._epoch != odometer.epoch, odometer.epoch
        for stretch in self.stretches:
            for edge in (stretch.front, stretch.back):
                if is_rebased or stamp - edge.stamp < _UNSETTLED_SECONDS:
                    edge.reading = odometer.reading(edge.stamp)


def _extend(stretch: Stretch, edge: Edge) -> None:
    if edge.reading < stretch.front.reading:
        stretch.front = edge
    elif edge.reading > stretch.back.reading and not stretch.is_stuck:
        stretch.back = edge
