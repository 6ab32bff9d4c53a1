import copy
import json
import math
from pathlib import Path
from types import SimpleNamespace

import pytest

from depot_cli.replay.baseline import Baseline, BaselineError, BaselineWriter, Comparison
from depot_cli.replay.differences import FrameComparer
from depot_cli.replay.tolerances import Tolerances
from depot_core.bags.playback import BadFrame
from depot_core.errors import FrameError
from depot_core.settings import markdown_table

LEFT = {
    "class_id": "pallet",
    "id": "0",
    "score": 0.9,
    "frame_id": "odom",
    "bbox": [0.0, 0.0, 50.0, 20.0],
    "position": [0.0, 0.0, 2.0],
    "orientation": [0.0, 0.0, 0.0, 1.0],
    "pockets": [{"y": 0.2, "clear": True}],
}
RIGHT = {**LEFT, "id": "1", "bbox": [60.0, 0.0, 110.0, 20.0], "position": [1.0, 0.0, 2.0]}


def frame(*detections):
    return {"detections": copy.deepcopy(list(detections))}


def turned(degrees):
    return [0.0, 0.0, math.sin(math.radians(degrees / 2)), math.cos(math.radians(degrees / 2))]


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"position": [0.003, 0.003, 2.0]}, None),
        ({"position": [0.004, 0.004, 2.0]}, "position differs by 0.005657 m"),
        ({"orientation": turned(0.2)}, None),
        ({"orientation": turned(360)}, None),
        ({"orientation": turned(0.3)}, "orientation differs by 0.3 deg"),
        ({"frame_id": "map"}, 'frame_id was "odom" and is "map"'),
        ({"score": 0.87}, None),
        ({"score": 0.8}, "score differs by 0.1"),
        ({"bbox": [0.0, 0.0, 54.0, 20.0]}, "bbox differs by 4 px"),
        ({"pockets": [{"y": 0.2, "clear": None}]}, "pockets[0].clear was true and is null"),
        ({"pockets": [{"y": 0.2, "clear": False}]}, "pockets[0].clear was true and is false"),
        ({"pockets": [{"y": 0.21, "clear": True}]}, "pockets[0].y differs by 0.01 m"),
    ],
)
def test_each_field_has_its_tolerance(change, difference):
    then, now = frame(LEFT, RIGHT), frame(RIGHT, {**LEFT, **change})
    found = list(FrameComparer(Tolerances()).differences(then, now))
    assert [difference in text for text in found] == ([] if difference is None else [True])


def test_lost_and_new_detections_are_named():
    comparer = FrameComparer(Tolerances())
    both, one = frame(LEFT, RIGHT), frame(RIGHT)
    assert list(comparer.differences(both, one)) == ["a pallet at [0, 0, 50, 20] is missing"]
    assert list(comparer.differences(one, both)) == ["a pallet at [0, 0, 50, 20] is new"]


def test_ids_may_be_renumbered_but_not_swapped():
    comparer, then = FrameComparer(Tolerances()), frame(LEFT, RIGHT)
    assert not list(comparer.differences(then, frame({**LEFT, "id": "5"}, {**RIGHT, "id": "6"})))
    swapped = frame({**LEFT, "id": "6"}, {**RIGHT, "id": "5"})
    assert len(list(comparer.differences(then, swapped))) == 2
    assert not list(comparer.differences(then, swapped))


def steps(*results, start=0):
    for number, fields in enumerate(results):
        if fields is None:
            yield BadFrame(0, number, number, start + number, FrameError("corrupt"))
        else:
            placed = SimpleNamespace(frame=SimpleNamespace(stamp=start + number))
            outcome = SimpleNamespace(fields=fields)
            yield SimpleNamespace(number=number, seconds=number, placed=placed, outcome=outcome)


@pytest.fixture
def saved(tmp_path):
    """A baseline of two bags."""
    with (tmp_path / "baseline").open("wb") as stream:
        writer = BaselineWriter(stream, "pallet", dict)
        for name, results in (("a", [frame(RIGHT)] * 3), ("b", [frame(LEFT), None, frame(LEFT)])):
            writer.begin(tmp_path / name)
            for step in steps(*results):
                writer.take(step)
    return tmp_path / "baseline"


def second_verdict(path, replayed, **tolerances):
    baseline = Baseline(path, "pallet", 2)
    Comparison(baseline, dict, Tolerances())  # The first bag could not be read.
    comparison = Comparison(baseline, dict, Tolerances(**tolerances))
    for step in replayed:
        comparison.take(step)
    return comparison.verdict()


@pytest.mark.parametrize(
    ("results", "start", "difference"),
    [
        ([frame(LEFT), None], 0, "in the baseline but not in the bag"),
        ([frame(LEFT), None, frame(LEFT), frame(LEFT)], 0, "in the bag but not in the baseline"),
        ([frame(LEFT), None, None], 0, "skipped this time"),
        ([frame(LEFT)] * 3, 0, "skipped in the baseline"),
        ([frame(LEFT), None, frame(LEFT)], 7, "is it the same recording?"),
    ],
)
def test_frames_must_be_the_same_ones(saved, results, start, difference):
    verdict = second_verdict(saved, steps(*results, start=start))
    assert not verdict.passed
    assert difference in verdict.differences[0]


def test_a_share_of_the_frames_may_be_allowed_to_differ(saved):
    assert second_verdict(saved, steps(frame(LEFT), None, frame(LEFT))).passed
    assert not second_verdict(saved, steps(frame(LEFT), None, frame()), frames=0.3).passed
    assert second_verdict(saved, steps(frame(LEFT), None, frame()), frames=0.34).passed


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda _: "", "is not a baseline"),
        (lambda text: text[:-30], "line 9 is not a line of a baseline"),
        (lambda text: text.replace('version": 1', 'version": 2'), "has format 2, and this release"),
        (lambda text: text.replace('"kind": "pallet"', '"kind": "waybill"'), "of waybill, not"),
        (lambda text: text + json.dumps({"bag": "c"}), r"of 3 bag\(s\) \(a, b, c\), not of 2"),
        (lambda text: text.replace("[0.0, 0.0, 2.0]", '"near"'), "frame 0 is not as"),
        (lambda text: text.replace('{"bag": "a"}\n', "") + '{"bag": "c"}', "before any bag"),
    ],
)
def test_a_baseline_that_cannot_serve_is_refused(saved, edit, complaint):
    saved.write_text(edit(saved.read_text()))
    with pytest.raises(BaselineError, match=complaint):
        second_verdict(saved, steps(frame(LEFT)))


def test_the_manual_has_the_tolerances_as_they_are_declared():
    page = (Path(__file__).parents[2] / "docs" / "bags.md").read_text(encoding="utf-8")
    assert markdown_table(Tolerances.declarations()) in page
