"""The unknowns of a face, and what its edges say about them.

A face is symmetric, so three pairs of upright edges each mark its centre. One hidden or broken edge
is outvoted, and an end that is out of view cannot shift it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from pallet_perception.face.edges import EDGES, IS_UPRIGHT, OUTWARD, Edges
from pallet_perception.face.sketch import Sketch

# A correction to the sketch's frame, along and about its own axes; then the face's sizes.
X, Y, Z, ROLL, PITCH, YAW = range(6)
CENTRE_HALF, POCKET_END, HALF_WIDTH, POCKET_BOTTOM, POCKET_TOP, HEIGHT, SAG = range(6, 13)
UNKNOWNS = 13

_FIXED_TERMS = np.zeros((EDGES, UNKNOWNS))
_FIXED_TERMS[:6, Y], _FIXED_TERMS[6:, Z] = 1, 1
_FIXED_TERMS[[0, 1, 2], [HALF_WIDTH, POCKET_END, CENTRE_HALF]] = 1
_FIXED_TERMS[[5, 4, 3], [HALF_WIDTH, POCKET_END, CENTRE_HALF]] = -1
_FIXED_TERMS[9:12, HEIGHT] = _FIXED_TERMS[12:14, POCKET_BOTTOM] = _FIXED_TERMS[14:, POCKET_TOP] = 1

# How far the sketch is trusted where no edge says better. The plane stays put until the surface
# is fitted.
_SKETCH_DEVIATIONS = np.array(
    [1e-5, 0.1, 0.05, 0.1, 1e-5, 1e-5, 0.1, 0.1, 0.1, 0.05, 0.05, 0.05, 1]
)
# No real pallet is truer to its own symmetry than this.
_BUILD_TOLERANCE = 0.0006


class Evidence(NamedTuple):
    """A least-squares problem over the unknowns: `information` @ unknowns = `pull`."""

    information: Array
    pull: Array


class Layout(NamedTuple):
    """The face as its edges place it on the sketch's plane."""

    values: Array
    evidence: Evidence
    misses: Array
    """How far each edge lies from the symmetric face, outward."""
    deviations: Array
    """Of each edge."""


def fit_layout(sketch: Sketch, edges: Edges) -> Layout:
    """Fit a symmetric face to the edges, giving little weight to those that disagree."""
    y, z = edges.places.T
    measured = np.where(IS_UPRIGHT, y, z)
    distance, shift_y, shift_z = (sketch.plane.origin @ sketch.plane.rotation).tolist()
    # An edge is seen along a ray, so it slides across the face when the plane moves in.
    slide = np.where(IS_UPRIGHT, y + shift_y, z + shift_z) / -distance
    terms = _FIXED_TERMS.copy()
    terms[:, X], terms[:, PITCH], terms[:, YAW] = slide, slide * z, -slide * y
    terms[:, ROLL] = np.where(IS_UPRIGHT, -z, y)

    left_end, left_out, left_in, right_in, right_out, right_end = sketch.uprights
    halves = (left_in - right_in) / 2, (left_out - right_out) / 2, (left_end - right_end) / 2
    heights = 0.05 * sketch.height, 0.78 * sketch.height, sketch.height
    sketched = np.array([0, (left_end + right_end) / 2, 0, 0, 0, 0, *halves, *heights, 0])
    trust = _SKETCH_DEVIATIONS**-2
    prior, prior_pull = np.diag(trust), trust * sketched

    variances = edges.deviations**2 + _BUILD_TOLERANCE**2
    weights = 1 / (variances + 0.004**2)
    for _ in range(4):
        weighted = terms.T * weights
        information, pull = weighted @ terms, weighted @ measured
        values = np.linalg.solve(information + prior, pull + prior_pull)
        misses = measured - terms @ values
        weights = 1 / (variances + misses * misses / 4)  # Student's t, as the edges were taught
    trust[[X, PITCH, YAW]] = 1
    evidence = Evidence(information + np.diag(trust), pull + prior_pull)
    return Layout(values, evidence, misses * OUTWARD, np.sqrt(variances))
