"""The sorter on a few labels at a time: evidence, time, triggers and faults."""

from dataclasses import replace

import numpy as np
import pytest

from depot_core.errors import DepotError
from scripted_belt import code, frame, label
from waybill_sorter.result import Fault, WaybillResult
from waybill_sorter.sorting.decision import Reason
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.sorter import Sorter

RIGHT, OTHER = "902A M088-00 F8", "202A M088-00 F8"
READ, MISREAD, UNREAD = {}, {"text": OTHER}, {"text": None}
CUT_OFF = {"text": None, "fault": Fault.CUT_OFF}


def suspecting(text):
    return {"text": None, "fault": Fault.DOUBTFUL, "suspected": code(text), "confidence": 0.98}


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "routes.csv").write_text("code,chute\n902A,1\n202A,2\n")
    return WaybillSettings(routes=str(tmp_path / "routes.csv"))


@pytest.fixture
def sorter(settings):
    return Sorter(settings, "run")


def show(sorter, start, frames, now=lambda _stamp: None):
    """The decisions of frames a tenth of a second apart, each a list of labels."""
    stamps = start + np.arange(len(frames)) / 10
    steps = [sorter.step(frame(t), WaybillResult(tuple(f)), now(t)) for t, f in zip(stamps, frames)]
    return [decision for step in steps for decision in step.decisions]


def passing(*looks):
    return [[label(300 + 450 * at, **look)] for at, look in enumerate(looks or [READ] * 4)]


def outcomes(decisions):
    return [decision.route.reason or decision.route.chute for decision in decisions]


@pytest.mark.parametrize(
    ("looks", "expected"),
    [
        ((CUT_OFF, UNREAD, READ, UNREAD), "1"),
        ((READ, READ, suspecting(OTHER), CUT_OFF), "1"),
        ((suspecting(RIGHT), READ, suspecting(RIGHT), suspecting(RIGHT)), Reason.DOUBTFUL),
        ((suspecting(OTHER),) * 4, Reason.DOUBTFUL),
        ((MISREAD, suspecting(RIGHT), suspecting(RIGHT), UNREAD), Reason.DOUBTFUL),
        ((READ, READ, READ, MISREAD), Reason.CONFLICTING_CODES),
        ((CUT_OFF, UNREAD, UNREAD, CUT_OFF), Reason.UNREAD),
        ((CUT_OFF,) * 4, Reason.CUT_OFF),
        (({"text": "300A G262-00 F3"},) * 4, Reason.UNROUTED),
    ],
)
def test_readings_are_combined(sorter, looks, expected):
    (decision,) = show(sorter, 1, passing(*looks) + [[]] * 5)
    assert outcomes([decision]) == [expected]
    assert (decision.reading.code is None) == (expected not in ("1", Reason.UNROUTED))
    assert decision.frames == 4
    assert decision.motion is None
    assert not sorter.finish()


def test_labels_abreast_with_one_code_are_parcels_of_their_own(sorter):
    frames = [[label(300 + 450 * at, y) for y in (300, 750, 1200)] for at in range(4)]
    assert len({decision.id for decision in show(sorter, 1, frames + [[]] * 3)}) == 3


def test_ids_differ_between_runs_unless_the_run_is_named(settings):
    def first_id(run):
        return show(Sorter(settings, run), 1, passing() + [[]] * 3)[0].id

    assert first_id(None) != first_id(None)
    assert first_id("replay") == first_id("replay") == "replay-1"


@pytest.mark.parametrize("ahead", [0, 1e6])
def test_when_the_camera_dies_a_tick_decides_in_time(sorter, ahead):
    assert not show(sorter, 1, passing(READ, READ), lambda stamp: stamp + ahead)
    (decision,) = [d for now in np.arange(1.1, 4, 0.02) for d in sorter.tick(now + ahead)]
    assert decision.deadline == pytest.approx(1 + (2 * 2011 - 300) / 4500, abs=0.01)
    assert 1.4 < decision.stamp < decision.deadline - 0.05


def test_finishing_decides_what_is_pending_once(sorter):
    show(sorter, 1, passing(READ, READ))
    assert outcomes(sorter.finish()) == ["1"]
    assert not show(sorter, 1.2, passing()[2:] + [[]] * 9)


def test_a_looping_bag_is_sorted_again_under_new_ids(sorter):
    decisions = show(sorter, 5, passing(READ, READ)) + show(sorter, 1, passing() + [[]] * 3)
    assert [decision.id for decision in decisions] == ["run-1", "run-2"]


def test_a_frame_that_was_on_its_way_when_the_clock_jumped_is_not_sorted_again(sorter):
    show(sorter, 5, passing(READ, READ))
    sorter.tick(5.15)
    assert outcomes(sorter.tick(0.9)) == ["1"]
    assert not show(sorter, 5.2, passing()[2:3]) + show(sorter, 1, [[]] * 20)


def test_a_sudden_stop_of_minutes_changes_nothing(sorter):
    assert not show(sorter, 1, passing(READ, READ) + [[label(750)]] * 1200 + [[]] * 3)
    assert outcomes(show(sorter, 121.5, passing()[1:] + [[]] * 3)) == ["1"]


def test_a_label_that_is_held_still_before_any_belt_is_known_is_decided(sorter):
    (decision,) = show(sorter, 1, [[label(900)]] * 40)
    assert (decision.route.chute, decision.deadline) == ("1", None)


def test_a_glint_and_a_sticker_on_the_frame_are_no_parcels(sorter):
    frames = [[*own, label(1000, 1250, None)] for own in (passing() + [[]] * 2) * 4]
    frames[8].append(label(400, 250, None))
    assert outcomes(show(sorter, 1, frames) + list(sorter.finish())) == ["1"] * 4


def test_a_belt_that_first_runs_the_wrong_way_is_learnt_again(sorter):
    back = [[label(1000 - 100 * at)] for at in range(4)]
    forward = [[label(700 + 400 * at)] for at in range(4)] + [[]] * 3
    decisions = show(sorter, 1, back + forward + (passing() + [[]] * 3) * 2)
    assert outcomes(decisions) == ["1"] * 3
    assert all(decision.deadline > decision.stamp for decision in decisions)


def test_frames_with_no_stamp_are_taken_as_they_come(sorter):
    for at, labels in enumerate([[], *passing(READ, READ, READ)]):
        sorter.step(frame(0.0), WaybillResult(tuple(labels)), 50 + at / 10)
    assert [decision.frames for decision in sorter.finish()] == [3]


def triggered(sorter, labels, edges=((1.0, True), (1.3, False)), speed=1.5):
    """Labels are given by the time at which they pass the eye."""
    decisions, edges = [], list(edges)
    for stamp in np.arange(0.5, 5, 0.1):
        while edges and edges[0][0] <= stamp:
            sorter.trigger(*edges.pop(0))
        sorter.belt_speed(stamp, speed)
        placed = [label((stamp - at) * 4400, **look) for at, look in labels]
        decisions += show(sorter, stamp, [[own for own in placed if 0 < own.box.x < 2012]])
    return outcomes(decisions + list(sorter.finish()))


@pytest.mark.parametrize(
    ("looks", "expected"),
    [
        ((), Reason.NO_LABEL),
        ((READ, READ), "1"),
        ((suspecting(RIGHT), READ), "1"),
        ((UNREAD, READ), Reason.DOUBTFUL),
        ((READ, MISREAD), Reason.CONFLICTING_CODES),
        ((READ, suspecting(OTHER)), Reason.DOUBTFUL),
    ],
)
def test_a_triggered_parcel_gets_one_decision(sorter, looks, expected):
    assert triggered(sorter, list(zip((1.07, 1.22), looks))) == [expected]


def test_bounces_and_flickers_make_no_parcels(sorter):
    times = (1.0, 1.002, 1.004, 1.15, 1.16, 1.3, 1.303, 1.306, 2.0, 2.005)
    edges = [(at, index % 2 == 0) for index, at in enumerate(times)]
    assert triggered(sorter, [(1.1, READ)], edges) == ["1"]


def test_a_label_that_the_eye_missed_is_still_decided(sorter):
    assert triggered(sorter, [(2.0, READ)]) == [Reason.NO_LABEL, "1"]


def test_a_stuck_eye_does_not_swallow_later_parcels(sorter):
    assert triggered(sorter, [(1.1, READ), (2.5, MISREAD), (3, READ)], [(1, True)]) == list("121")
    assert "stays blocked" in sorter.warnings[0]


@pytest.mark.parametrize(("speed", "warning"), [(0, "do not move"), (90, "limit"), (np.nan, "nan")])
def test_a_false_belt_speed_is_named_and_ignored(sorter, speed, warning):
    assert triggered(sorter, [(1 + at / 2, READ) for at in range(7)], (), speed) == ["1"] * 7
    assert warning in sorter.warnings[0]


def test_new_settings_keep_the_parcels_and_bad_ones_change_nothing(sorter, settings, tmp_path):
    show(sorter, 1, passing(READ, READ))
    with pytest.raises(DepotError, match=r"missing\.csv"):
        sorter.configure(replace(settings, routes=str(tmp_path / "missing.csv")))
    (tmp_path / "new.csv").write_text("code,chute\n902A,5\n")
    sorter.configure(replace(settings, routes=str(tmp_path / "new.csv"), belt_direction="right"))
    assert outcomes(show(sorter, 1.2, passing()[2:] + [[]] * 5)) == ["5"]
