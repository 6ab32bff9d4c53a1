"""The unknowns of a face, and what its edges say about them.

A face is symmetric, so three pairs of upright edges each mark its centre. One hidden or broken edge
is outvoted, and an end that is out of view cannot shift it.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from pallet_perception.face.algebra import solve
from pallet_perception.face.edges import EDGES, IS_UPRIGHT, Edges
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
    found: list[bool]
    """Whether each edge was really seen, where the face as a whole says that it should be."""
    astray: list[bool]
    """Whether each edge was plainly seen somewhere else."""


def fit_layout(sketch: Sketch, edges: Edges) -> Layout:
    """Fit a symmetric face to the edges, giving little weight to those that disagree."""
    y, z = edges.places.T
    measured = np.where(IS_UPRIGHT, y, z)
    distance, shift_y, shift_z = sketch.plane.origin.dot(sketch.plane.rotation).tolist()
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
    for _ in range(3):
        weighted = terms.T * weights
        information, pull = weighted.dot(terms), weighted.dot(measured)
        values = solve(information + prior, pull + prior_pull)
        misses = measured - terms.dot(values)
        weights = 1 / (variances + misses * misses / 4)  # Student's t, as the edges were taught
    trust[[X, PITCH, YAW]] = 1
    evidence = Evidence(information + np.diag(trust), pull + prior_pull)
    limit = 0.01 + 0.5 * max(sketch.pixel) + 0.3 * sketch.noise + 0.2 * abs(sketch.plane.sag)
    seen, agrees = edges.evident & (edges.deviations < limit), np.abs(misses) < limit
    return Layout(values, evidence, (seen & agrees).tolist(), (seen & ~agrees).tolist())


def redrawn(sketch: Sketch, layout: Layout) -> Sketch | None:
    """A sketch where the layout lies, if the first was so far off that its scan was a poor one."""
    v = layout.values.tolist()
    shift = max(abs(v[Z]), abs(v[Z] + v[HEIGHT] - sketch.height)) + abs(v[ROLL]) * v[HALF_WIDTH]
    if shift < max(2 * sketch.pixel[1], 0.025):
        return None
    plane, halves = sketch.plane, [v[HALF_WIDTH], v[POCKET_END], v[CENTRE_HALF]]
    moved = plane._replace(
        origin=plane.points(layout.values[[Y, Z]]),
        rotation=plane.rotation.dot(cv2.Rodrigues(np.array([v[ROLL], 0, 0]))[0]),
    )
    return sketch._replace(
        plane=moved, uprights=halves + [-y for y in halves[::-1]], height=v[HEIGHT]
    )
