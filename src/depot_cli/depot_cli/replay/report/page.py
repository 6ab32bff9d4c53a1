"""A timeline as one HTML page with no scripts and nothing to fetch."""

from __future__ import annotations

import base64
import statistics
from functools import partial
from pathlib import Path
from typing import Mapping

import cv2
import jinja2

from depot_cli.replay.ending import Ending
from depot_cli.replay.report import charts
from depot_cli.replay.report.bounded import Series
from depot_cli.replay.report.charts import Trace
from depot_cli.replay.report.timeline import GAP_INTERVALS, Followed, Timeline
from depot_cli.replay.steps import Step

_TEMPLATE = Path(__file__).with_name("page.html")
_OBJECTS_DRAWN = 8
_DROPOUTS_LISTED = 20
_PICTURE_WIDTH = 640
# Each series' name, title, and the least step on its axis.
_FROM_CAMERA = (
    ("ahead", "Ahead (m)", 0.001),
    ("left", "To the left (m)", 0.001),
    ("turn", "Turned left (degrees)", 0.01),
)
_IN_FIXED_FRAME = (
    ("x", "x (mm)", 1000, 0.1),
    ("y", "y (mm)", 1000, 0.1),
    ("z", "z (mm)", 1000, 0.1),
    ("yaw", "Yaw (degrees)", 1, 0.01),
)


def report_page(kind: str, ending: Ending, timeline: Timeline, facts: Mapping[str, str]) -> bytes:
    timeline.finish()
    most_seen = sorted(timeline.objects.values(), key=lambda followed: -followed.frames)
    objects = sorted(most_seen[:_OBJECTS_DRAWN], key=lambda followed: followed.first_seen)
    time = charts.time_axis(timeline.seconds)
    interval = timeline.intervals.percentile(50)
    chart = partial(charts.chart, time=time, gap=GAP_INTERVALS * (interval or 1.0), floor=False)
    from_camera = [
        chart(title, traces, resolution=resolution)
        for name, title, resolution in _FROM_CAMERA
        if (traces := _traces(objects, name))
    ]
    in_fixed_frame = [
        chart(title, [_centred(trace, scale) for trace in traces], resolution=resolution)
        for name, title, scale, resolution in _IN_FIXED_FRAME
        if (traces := _traces(objects, name))
    ]
    dropouts = [dropout for kept in timeline.dropouts.values() for dropout in kept.items()]
    dropouts.sort(key=lambda dropout: dropout.start - dropout.end)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        kind=kind,
        ending=ending,
        timeline=timeline,
        facts=facts,
        interval=interval,
        objects=objects,
        object_count=len(timeline.objects) + timeline.objects_dropped,
        time=time,
        plot=charts,
        from_camera=from_camera,
        in_fixed_frame=in_fixed_frame,
        latency=chart("Latency (ms)", [Trace(timeline.latency, 0)], resolution=0.5, floor=True),
        detections=chart("Detections", [Trace(timeline.detections, 0)], resolution=1, floor=True),
        dropouts=sorted(dropouts[:_DROPOUTS_LISTED], key=lambda dropout: dropout.start),
        dropout_count=sum(kept.count for kept in timeline.dropouts.values()),
        median=_median,
        picture=_picture,
    )
    return page.encode("utf-8", errors="replace")


def _traces(objects: list[Followed], name: str) -> list[Trace]:
    return [
        Trace(followed.series[name], colour)
        for colour, followed in enumerate(objects)
        if name in followed.series
    ]


def _centred(trace: Trace, scale: float) -> Trace:
    return trace._replace(origin=_median(trace.series), scale=scale)


def _median(series: Series) -> float:
    return statistics.median(bucket.mean for bucket in series.buckets)


def _picture(step: Step) -> str:
    picture = step.outcome.picture()
    if (shrink := _PICTURE_WIDTH / max(picture.shape[:2])) < 1:
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
