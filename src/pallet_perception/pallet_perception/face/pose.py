"""The pose and its covariance, from the edges, the surface and the direction of gravity."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from pallet_perception.face.algebra import invert
from pallet_perception.face.edges import LEANS, Edges
from pallet_perception.face.layout import (
    HALF_WIDTH,
    PITCH,
    POCKET_END,
    ROLL,
    SAG,
    UNKNOWNS,
    YAW,
    Layout,
    X,
    Y,
)
from pallet_perception.face.sampling import UP_WHEN_LEVEL, Plane
from pallet_perception.face.sketch import Sketch
from pallet_perception.face.surface import Surface

# The edges' errors have heavy tails and partly move together, which least squares does not know.
# These widen x, y, z, roll, pitch and yaw to match the errors in simulated scenes.
_WIDENING = np.array([1.0, 1.15, 1.8, 1.35, 1.0, 1.0])
_LEAST_COVARIANCE = np.diag([0.0001, 0.0001, 0.0003, 0.0001, 0.0003, 0.00005]) ** 2
# Outer blocks of these widths in pixels have only mixed points, and hardly any.
_THIN_BLOCK, _WIDE_BLOCK = 1.5, 14.0
_LEAST_SHARE = 0.1
# The part of the locator's variance that the fit has not counted already.
_LOCATOR_DOUBT = 0.5
_TILTS = np.array([ROLL, PITCH])
_USUAL_TILT = 0.06
# Chi-squared with two degrees of freedom passes this once in a thousand times.
_SURELY_TILTED = 13.8


class Pose(NamedTuple):
    """A solved face."""

    plane: Plane
    values: Array
    """See `layout`."""
    covariance: Array
    """6x6, along and about the face's own axes."""
    across_deviation: float
    """How well the edges place the centre, leaving the camera's range errors aside."""


def solve_pose(
    sketch: Sketch,
    edges: Edges,
    layout: Layout,
    surface: Surface,
    up: Array | None,
    up_deviation: float,
) -> Pose:
    """Correct a sketch's plane. A pallet is taken as level unless its face plainly is not."""
    plane = sketch.plane
    lean_terms = np.zeros((LEANS, UNKNOWNS))
    lean_terms[0, X], lean_terms[1, YAW] = 1, -plane.half_width
    lean_terms[0, PITCH] = lean_terms[2, PITCH] = sketch.height / 2
    # The surface and the locator read the same points, so they share one vote on the plane.
    pixels = float(layout.values[HALF_WIDTH] - layout.values[POCKET_END]) / sketch.pixel[0]
    share = min((pixels - _THIN_BLOCK) / (_WIDE_BLOCK - _THIN_BLOCK), 1)
    # A fit averages white noise away but follows a distortion, which the locator was taught.
    share = max(share * (1 - surface.distortion / surface.noise), _LEAST_SHARE)
    weighted = lean_terms.T * ((1 - share) / edges.lean_deviations**2)
    information = layout.evidence.information + share * surface.evidence.information
    pull = layout.evidence.pull + share * surface.evidence.pull
    covariance = invert(information + weighted.dot(lean_terms))
    values = covariance.dot(pull + weighted.dot(edges.lean))
    across_deviation = float(covariance[Y, Y]) ** 0.5 * _WIDENING[Y]

    doubts = _LOCATOR_DOUBT * edges.lean_deviations**2 + (edges.lean - lean_terms.dot(values)) ** 2
    bend = max(float(values[SAG] ** 2 - 4 * covariance[SAG, SAG]), 0)
    covariance += _unseen_errors(sketch, doubts, bend, surface.distortion**2)
    values, covariance = _levelled(values, covariance, plane, up, up_deviation)

    pose_covariance = covariance[:6, :6] * _WIDENING * _WIDENING[:, None] + _LEAST_COVARIANCE
    origin = plane.origin + plane.rotation.dot(values[:3])
    rotation = plane.rotation.dot(cv2.Rodrigues(values[3:6])[0])
    return Pose(Plane(origin, rotation), values, pose_covariance, across_deviation)


def _unseen_errors(sketch: Sketch, doubts: Array, bend: float, distortion: float) -> Array:
    """The covariance of errors that leave a face looking flat: a shift, a turn and a tipping.

    The locator has seen multipath and tapered legs, and `doubts` each of the three by a variance.
    A face that reads bent or patchy, by those variances, is doubted even if the locator is sure.
    """
    least = bend / 4 + distortion, (bend + distortion) / 16, bend / 64 + 0.8 * distortion
    sight = sketch.plane.origin.dot(sketch.plane.rotation)
    ways = np.zeros((LEANS, UNKNOWNS))
    ways[0, :3] = sight / sight[0]  # a wrong range moves the face along the line of sight
    ways[1, YAW] = 1 / sketch.plane.half_width
    ways[2, X], ways[2, PITCH] = -1, 2 / sketch.height
    covariance: Array = (ways.T * np.maximum(doubts, least)).dot(ways)
    return covariance


def _levelled(
    values: Array, covariance: Array, plane: Plane, up: Array | None, up_deviation: float
) -> tuple[Array, Array]:
    """The estimate after one Kalman update by the up direction, unless the face contradicts it."""
    forward, left, _ = (UP_WHEN_LEVEL if up is None else up).dot(plane.rotation).tolist()
    surprise = np.array([-left, forward]) - values[_TILTS]
    # With no up direction, most cameras are still near level. The further that the face says this
    # one is not, the less that counts, so it only steadies a face that cannot tell.
    leeway = _USUAL_TILT**2 + surprise**2 / 3 if up is None else np.full(2, up_deviation**2)
    shared = covariance[:, _TILTS]
    weight = invert(shared[_TILTS] + np.diag(leeway))
    if surprise.dot(weight).dot(surprise) > _SURELY_TILTED:
        return values, covariance
    gain = shared.dot(weight)
    return values + gain.dot(surprise), covariance - gain.dot(shared.T)
