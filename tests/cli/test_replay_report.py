"""The report of a long replay. Its results are made up, since hours of real ones would be slow."""

import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from depot_cli.replay.ending import Ending
from depot_cli.replay.report.bounded import MOST_BUCKETS, Histogram, Series
from depot_cli.replay.report.page import report_page
from depot_cli.replay.report.timeline import JUMP, MISSED, Timeline
from depot_cli.replay.steps import Outcome, Step

PLACEMENT = SimpleNamespace(not_fixed_because="", anchor="odom", optical_to_anchor=np.eye(4))


def step(number, *detections):
    placed = SimpleNamespace(
        number=number,
        seconds=number / 30,
        frame=SimpleNamespace(stamp=number / 30),
        situation=SimpleNamespace(placement=PLACEMENT),
    )
    fields = {"detections": list(detections)}
    picture = np.zeros((48, 64, 3), np.uint8).copy
    return Step(placed, 5 + number % 7, Outcome(fields, (), f"{number // 9}", list, picture, list))


def pallet(identity, x=0.0):
    pose = {"position": [x, 0.0, 2.0], "orientation": [0.0, 0.0, 0.0, 1.0]}
    return {"class_id": "pallet", "id": str(identity), **pose}


def test_a_series_stays_short_and_keeps_a_spike():
    series = Series()
    for number in range(20_000):
        series.add(number / 30, 99.0 if number == 12_345 else 1.0)
    assert MOST_BUCKETS / 2 <= len(series.buckets) <= MOST_BUCKETS
    (spike,) = (bucket for bucket in series.buckets if bucket.high == 99)
    assert spike.start <= 12_345 / 30 <= spike.end
    assert sum(bucket.size for bucket in series.buckets) == 20_000


def test_percentiles():
    histogram = Histogram()
    assert histogram.percentile(50) is None
    for value in range(100, 0, -1):
        histogram.add(value)
    assert [histogram.percentile(percent) for percent in (50, 95, 100)] == [50, 95, 100]


def test_the_worst_frames_are_the_jump_and_the_miss():
    timeline = Timeline()
    for number in range(600):
        is_away = 40 <= number < 46 or 200 <= number < 500
        timeline.take(step(number, *([] if is_away else [pallet(0, 0.03 * (number >= 90))])))
    jump = timeline.worst[JUMP].items()[0]
    assert (jump.step.number, jump.why) == (90, "pallet 0 moved 30.0 mm")
    (miss,) = timeline.dropouts[MISSED].items()
    assert (miss.start, miss.end) == pytest.approx((40 / 30, 46 / 30))


def test_neither_memory_nor_the_page_grows_with_ever_new_pallets():
    timeline, sizes = Timeline(), []
    tracemalloc.start()
    for number in range(6000):
        timeline.take(step(number, *([pallet(number // 20)] if number % 5 else [])))
        if number in (1999, 5999):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < 1.1 * sizes[0]
    page = report_page("pallet", Ending(Path("long.mcap")), timeline, {}).decode()
    assert len(page) < 150_000
    assert "the 8 most seen of 300" in page


def test_a_replay_with_no_frame_still_has_a_page():
    ending = Ending(Path("bad.mcap"), errors=["no frame could be used"])
    assert b"no frame could be used" in report_page("pallet", ending, Timeline(), {})
