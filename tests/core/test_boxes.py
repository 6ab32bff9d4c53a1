import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_core.boxes import SUPPRESSIONS, iou, soft_nms

# The first two overlap by a half, and the third stands apart.
BOXES = np.array([[0, 0, 30, 10], [10, 0, 40, 10], [100, 0, 130, 10]], float)
SCORES = np.array([0.9, 0.8, 0.3])


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("gaussian", [(0, 0.9), (1, 0.8 * math.exp(-0.5)), (2, 0.3)]),
        ("linear", [(0, 0.9), (1, 0.4), (2, 0.3)]),
        ("hard", [(0, 0.9), (2, 0.3)]),
    ],
)
def test_an_overlapped_box_loses_score(method, expected):
    np.testing.assert_allclose(soft_nms(BOXES, SCORES, 0.1, method), expected)


def test_no_boxes_give_none():
    assert soft_nms(np.zeros((0, 4)), np.zeros(0), 0.5) == []


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from(SUPPRESSIONS), st.floats(0, 1))
def test_scores_only_fall_and_come_best_first(seed, method, min_score):
    rng = np.random.default_rng(seed)
    low = rng.uniform(0, 20, (12, 2))
    boxes, scores = np.hstack([low, low + rng.uniform(1, 20, (12, 2))]), rng.random(12)
    overlap = iou(boxes, boxes)
    np.testing.assert_allclose(overlap, overlap.T)
    np.testing.assert_allclose(overlap.diagonal(), 1)
    kept = soft_nms(boxes, scores, min_score, method)
    assert len(dict(kept)) == len(kept)
    assert all(min_score <= score <= scores[index] for index, score in kept)
    assert kept == sorted(kept, key=lambda pair: -pair[1])
