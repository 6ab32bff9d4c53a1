"""The benchmark's own arithmetic: a scorer that flatters would hide everything else."""

from dataclasses import replace

import pytest

from depot_training.average_precision import AveragePrecision
from depot_training.pallet.evaluation import Tally
from depot_training.pallet.trials import TRIALS
from pallet_perception.pipeline import PalletPipeline
from pallet_scenes import room, view

HERE, THERE, ELSEWHERE = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ([(HERE, 0.9)], 1),
        ([(THERE, 0.95), (HERE, 0.9)], 1),
        ([(ELSEWHERE, 0.95), (HERE, 0.9)], 0.5),
        ([(THERE, 0.9)], 0),
        ([], 0),
    ],
)
def test_an_optional_box_counts_neither_way(found, expected):
    precision = AveragePrecision()
    precision.add([(HERE, True), (THERE, False)], found)
    assert precision.at_overlap(0.5) == pytest.approx(expected)


def test_misses_repeats_and_wrong_poses_all_count():
    shot = view(room())
    result = PalletPipeline().process(shot.frame())
    (right,) = result.pallets
    wrong = replace(right, position=right.position + 0.05)
    tally = Tally(TRIALS["core-176"])
    answers = [(right,), (), (wrong,), (right, right)]
    clean = [tally.add(shot, replace(result, pallets=pallets)) for pallets in answers]
    assert clean == [True, False, False, False]
    summary = tally.summary()
    assert (summary["faces"], summary["recall"], summary["false_poses"]) == (4, 0.5, 2)
