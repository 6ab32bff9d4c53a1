"""The pose and its covariance, from the edges, the surface and the direction of gravity."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from pallet_perception.face.algebra import invert
from pallet_perception.face.edges import Edges
from pallet_perception.face.layout import (
    HALF_WIDTH,
    HEIGHT,
    PITCH,
    POCKET_END,
    ROLL,
    SAG,
    UNKNOWNS,
    YAW,
    Layout,
    X,
    Y,
    lean_evidence,
)
from pallet_perception.face.sampling import UP_WHEN_LEVEL, Plane
from pallet_perception.face.sketch import Sketch
from pallet_perception.face.surface import Surface

# The edges' errors have heavy tails and partly move together, which least squares does not know.
# These widen x, y, z, roll, pitch and yaw to match the errors in simulated scenes.
_WIDENING = np.array([1.15, 1.3, 1.7, 1.3, 1.15, 1.15])
_LEAST_COVARIANCE = np.diag([0.0002, 0.0002, 0.0004, 0.0002, 0.0005, 0.0001]) ** 2
_THIN_BLOCK, _WIDE_BLOCK, _LEAST_SHARE = 1.5, 5.0, 0.1
_TILT_WIDENING = 1.5
_USUAL_TILT = 0.06
_TILTS = np.array([ROLL, PITCH])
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
    plane, lean = sketch.plane, lean_evidence(sketch, edges)
    # The surface and the locator read the same points, so they share one vote. The wider the outer
    # blocks are in pixels, the fewer of those are mixed, and the more of it goes to the surface.
    pixels = float(layout.values[HALF_WIDTH] - layout.values[POCKET_END]) / sketch.pixel[0]
    share = min(max((pixels - _THIN_BLOCK) / (_WIDE_BLOCK - _THIN_BLOCK), _LEAST_SHARE), 1)
    information, pull = (
        of_edges + share * of_surface + (1 - share) * of_locator
        for of_edges, of_surface, of_locator in zip(layout.evidence, surface.evidence, lean)
    )
    covariance = invert(information)
    values = covariance @ pull
    across_deviation = float(covariance[Y, Y]) ** 0.5 * _WIDENING[Y]
    # A face that reads bent or patchy is not where it seems, and may be as wrong in ways that
    # look flat: shifted, turned, or tipped about its middle.
    sag, half_width, height = values[[SAG, HALF_WIDTH, HEIGHT]].tolist()
    bend = max(sag * sag - 4 * float(covariance[SAG, SAG]), 0)
    tipping = np.zeros(UNKNOWNS)
    tipping[X], tipping[PITCH] = -0.5, 1 / height
    covariance += tipping[:, None] * tipping * (bend / 16 + 2 * surface.distortion**2)
    sight = plane.origin @ plane.rotation  # a wrong range moves the face along the line of sight
    covariance[:3, :3] += (
        sight[:, None] * sight * ((bend / 4 + surface.distortion**2) / sight[0] ** 2)
    )
    covariance[YAW, YAW] += (bend + surface.distortion**2) / (4 * half_width) ** 2
    forward, left, _ = ((UP_WHEN_LEVEL if up is None else up) @ plane.rotation).tolist()
    surprise = np.array([-left, forward]) - values[_TILTS]
    # With no up direction, most cameras are still near level. The further that the face says this
    # one is not, the less that counts, so it only steadies a face that cannot tell.
    leeway = _USUAL_TILT**2 + surprise**2 / 3 if up is None else np.full(2, up_deviation**2)
    shared = covariance[:, _TILTS] * _TILT_WIDENING
    weight = invert(shared[_TILTS] + np.diag(leeway))
    if surprise @ weight @ surprise < _SURELY_TILTED:
        gain = shared @ weight
        values = values + gain @ surprise
        covariance -= gain @ shared.T / _TILT_WIDENING

    pose_covariance = covariance[:6, :6] * _WIDENING * _WIDENING[:, None]
    origin = plane.origin + plane.rotation @ values[:3]
    rotation = plane.rotation @ cv2.Rodrigues(values[3:6])[0]
    return Pose(
        Plane(origin, rotation), values, pose_covariance + _LEAST_COVARIANCE, across_deviation
    )
