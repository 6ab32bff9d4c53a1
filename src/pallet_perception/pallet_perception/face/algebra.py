"""Small-array arithmetic. At these sizes NumPy's own routines cost ten times their work."""

from __future__ import annotations

import cv2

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
