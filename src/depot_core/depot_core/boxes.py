"""Overlap and suppression of boxes given as x0, y0, x1, y1."""

from __future__ import annotations

import numpy as np

from depot_core.arrays import Array

SUPPRESSIONS = ("gaussian", "linear", "hard")


def iou(first: Array, second: Array) -> Array:
    """Intersection over union of every pair: (n, 4) and (m, 4) give (n, m)."""
    a, b = first[:, None], second[None]
    sides = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0)
    shared = sides[..., 0] * sides[..., 1]
    overlap: Array = shared / np.maximum(_area(a) + _area(b) - shared, 1e-9)
    return overlap


def soft_nms(
    boxes: Array,
    scores: Array,
    min_score: float,
    method: str = "gaussian",
    sigma: float = 0.5,
    threshold: float = 0.3,
) -> list[tuple[int, float]]:
    """The index and lowered score of each box that stays at `min_score` or more, best first.

    A box loses score to each better one that it overlaps: by exp(-IoU^2 / sigma) (`gaussian`), or
    above `threshold` by 1 - IoU (`linear`) or wholly (`hard`).
    """
    overlap = iou(boxes, boxes)
    if method == "gaussian":
        kept_share = np.exp(-overlap * overlap / sigma)
    else:
        kept_share = np.where(overlap > threshold, 1 - overlap if method == "linear" else 0, 1)
    np.fill_diagonal(kept_share, 0)
    remaining = np.array(scores, dtype=np.float64)
    kept = []
    for _ in range(len(remaining)):
        best = int(remaining.argmax())
        if remaining[best] < min_score or remaining[best] <= 0:
            break
        kept.append((best, float(remaining[best])))
        remaining *= kept_share[best]
    return kept


def _area(boxes: Array) -> Array:
    area: Array = (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
    return area
