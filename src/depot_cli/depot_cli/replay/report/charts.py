"""Series as the coordinates of an SVG chart."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple, Sequence

from depot_cli.replay.report.bounded import Bucket, Series

LEFT, RIGHT, TOP, BOTTOM = 50, 530, 10, 160
"""The plot, in a picture of 540 by 185."""

_TICKS = 5


class Trace(NamedTuple):
    """A series as it is to be shown: `(value - origin) * scale`."""

    series: Series
    colour: int
    origin: float = 0.0
    scale: float = 1.0

    def shown(self, value: float) -> float:
        return (value - self.origin) * self.scale


class Tick(NamedTuple):
    """A mark on an axis."""

    at: float
    label: str


class Line(NamedTuple):
    """SVG paths through the means, and round the extremes."""

    colour: int
    means: str
    band: str


@dataclass(frozen=True)
class Axis:
    """From values to the picture's coordinates."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, least_step: float = 0.0) -> list[Tick]:
        """At round numbers."""
        rough = max((self.high - self.low) / _TICKS, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [Tick(self(count * step), f"{count * step:g}") for count in counts]


@dataclass(frozen=True)
class Chart:
    """All that the page needs to draw one."""

    title: str
    ticks: list[Tick]
    lines: list[Line]


def time_axis(seconds: float) -> Axis:
    return Axis(0.0, seconds or 1.0, LEFT, RIGHT)


def chart(
    title: str, traces: Sequence[Trace], time: Axis, gap: float, resolution: float, floor: bool
) -> Chart:
    """Lines break at `gap` seconds without a value. With `floor`, the axis begins at zero."""
    extremes = [
        trace.shown(value)
        for trace in traces
        for bucket in trace.series.buckets
        for value in (bucket.low, bucket.high)
    ]
    low, high = min(extremes, default=0.0), max(extremes, default=0.0)
    margin = max(0.08 * (high - low), resolution)
    values = Axis(0.0 if floor else low - margin, high + margin, BOTTOM, TOP)
    lines = [_line(trace, time, values, gap) for trace in traces]
    return Chart(title, values.ticks(resolution), lines)


def _line(trace: Trace, time: Axis, values: Axis, gap: float) -> Line:
    def point(bucket: Bucket, value: float) -> str:
        return f"{time((bucket.start + bucket.end) / 2)},{values(trace.shown(value))}"

    runs: list[list[Bucket]] = []
    for bucket in trace.series.buckets:
        if not runs or bucket.start - runs[-1][-1].end > max(gap, trace.series.width):
            runs.append([])
        runs[-1].append(bucket)
    means = band = ""
    for run in runs:
        # The empty stroke makes a dot of a single value.
        means += f"M{' '.join(point(bucket, bucket.mean) for bucket in run)}h0"
        if any(bucket.size > 1 for bucket in run):
            outline = [point(b, b.high) for b in run] + [point(b, b.low) for b in reversed(run)]
            band += f"M{' '.join(outline)}z"
    return Line(trace.colour, means, band)
