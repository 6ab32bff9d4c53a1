"""Small-array arithmetic. At these sizes NumPy's own routines cost ten times their work.

For the same reason the face fit writes `a.dot(b)`, which starts in a third of the time of `a @ b`.
"""

from __future__ import annotations

import cv2
import numpy as np

from depot_core.arrays import Array


def solve(matrix: Array, vector: Array) -> Array:
    """The x of matrix @ x = vector, for a positive definite float64 matrix."""
    return cv2.solve(matrix, vector[:, None], flags=cv2.DECOMP_LU)[1].ravel()


def invert(matrix: Array) -> Array:
    """The inverse of a positive definite matrix."""
    return cv2.invert(matrix, flags=cv2.DECOMP_LU)[1]


def middle(values: Array) -> float:
    """The median of a row of values, or the upper of the two middle ones."""
    ordered = values.copy()
    ordered.partition(len(values) // 2)
    return float(ordered[len(values) // 2])


def middle_row(first: Array, second: Array, third: Array) -> Array:
    """The median of three rows at each place."""
    upper = np.minimum(np.maximum(first, second), third)
    return np.asarray(np.maximum(np.minimum(first, second), upper))
