"""The sorter on whole simulated belts, and the simulator itself."""

import numpy as np
import pytest

from depot_sim.parcels.belt import Belt, BeltPlan, Stop
from depot_sim.parcels.belt_score import Score
from depot_sim.parcels.fonts import Fonts
from scripted_belt import Rig, sort_belt

STOPS = (Stop(2, 1.5), Stop(6.3, 1.0, back=0.4))
ODD = {"unlabelled": 0.15, "relabelled": 0.1}
BELTS = {
    "leftwards": ({}, Rig(turn=200, clipped=True)),
    "diagonal": ({}, Rig(turn=50, rate=30)),
    "lossy": ({}, Rig(dropped=0.15, missed=0.15, clipped=True)),
    "all alike": ({"repeated": 1, "gap": (0.06, 0.06), "height": (0.05, 0.05)}, Rig(alike=True)),
    "tall": ({"height": (0.0, 0.4), "gap": (0.15, 0.3)}, Rig(plane=True)),
    "stop and jog": ({"stops": STOPS}, Rig(missed=0.05, clipped=True)),
    "line in view": ({"stops": STOPS[:1]}, Rig(line=1.0, plane=True)),
    "trigger alone": (ODD, Rig(trigger=True)),
    "trigger and jog": ({"stops": STOPS, **ODD}, Rig(trigger=True, speed=True)),
    "camera dark": (ODD, Rig(trigger=True, speed=True, dark=(3, 5))),
}


@pytest.mark.parametrize("name", BELTS)
def test_each_parcel_is_decided_once_rightly_and_in_time(tmp_path, name):
    plan, rig = BELTS[name]
    score, belt, read = sort_belt(tmp_path, BeltPlan(40, seed=10, **plan), rig)
    assert len(read) >= 20
    assert {score.verdicts[number] for number in read} == {"right"}
    assert (score.wrong, score.twice, score.late, score.strays) == (0, 0, 0, 0)
    assert not rig.trigger or score.right + score.rejected == len(belt.parcels)


def test_a_plane_and_a_belt_speed_take_the_parallax_out(tmp_path):
    plan = BeltPlan(30, seed=12, height=(0.1, 0.35), gap=(0.15, 0.3))
    score, belt, read = sort_belt(tmp_path, plan, Rig(plane=True, speed=True))
    for number in read:
        (decision,), outline = score.decisions[number], belt.parcels[number].outline
        true = (outline.x + belt.travel(decision.stamp), outline.y, 1.2)
        assert decision.motion.pose[:3, 3] == pytest.approx(true, abs=0.015)
        assert decision.motion.pose[:3, 0] == pytest.approx((*outline.axes[0], 0), abs=0.1)
        assert decision.motion.pose[:3, 2] == pytest.approx((0, 0, -1))
        assert decision.motion.velocity == pytest.approx((1.5, 0, 0))
    assert np.abs(score.deadline_errors).max() < 0.01


def test_with_no_belt_speed_a_tall_parcels_deadline_is_early(tmp_path):
    score = sort_belt(tmp_path, BeltPlan(20, 13, height=(0.2, 0.3)), Rig(plane=True))[0]
    assert min(score.deadline_errors) > 0


def test_the_score_notices_each_kind_of_mistake(tmp_path):
    score, belt, _ = sort_belt(tmp_path, BeltPlan(4, 14, repeated=0), Rig(plane=True))
    first, second, third, _ = (score.decisions[number][0] for number in range(4))
    owners = {third.id: belt.parcels[3]}
    again = Score.of(belt, [first, second, second, third], line=0.6, owners=owners)
    assert list(again.verdicts.values()) == ["right", "twice", "never", "wrong"]
    assert again.late == 4


def test_pictures_agree_with_the_truth_and_the_eye():
    belt = Belt(BeltPlan(3, 15, stops=(Stop(0.5, 1, 0.1),)), Fonts.packaged())
    parcel = belt.parcels[1]
    stamp = belt.time_at(-parcel.outline.x)
    (truth,) = [label for owner, label in belt.labels(stamp) if owner is parcel]
    assert truth.code == parcel.codes[0]
    assert truth.box.x == pytest.approx(belt.calibration.camera.cx, abs=20)
    assert truth.line.cut_out(belt.frame(stamp).pixels, 200, 20).std() > 25
    first_edge = belt.time_at(-belt.view_length / 2 - belt.parcels[0].outline.bounds[2])
    assert belt.trigger_edges()[0] == (pytest.approx(first_edge, abs=0.002), True)
