"""The pose and its covariance, from the edges, the surface and the direction of gravity."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from pallet_perception.face.layout import HALF_WIDTH, PITCH, ROLL, SAG, YAW, Evidence, X
from pallet_perception.face.sampling import Plane

# The edges' errors have heavy tails and partly move together, which least squares does not know.
# These widen x, y, z, roll, pitch and yaw to match the errors in simulated scenes.
_WIDENING = np.array([1.15, 1.3, 1.7, 1.3, 1.15, 1.15])
_LEAST_DEVIATIONS = np.array([0.0002, 0.0002, 0.0004, 0.0002, 0.0005, 0.0001])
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
    deviations: Array
    """Of each of the values."""

    def optical_covariance(self) -> Array:
        """The covariance along and about the camera's axes."""
        turn = np.zeros((6, 6))
        turn[:3, :3] = turn[3:, 3:] = self.plane.rotation
        covariance: Array = turn @ self.covariance @ turn.T
        return covariance


def solve_pose(
    plane: Plane, edges: Evidence, surface: Evidence, up: Array | None, up_deviation: float
) -> Pose:
    """Correct a sketch's plane. A pallet is taken as level unless its face plainly is not."""
    covariance = np.linalg.inv(edges.information + surface.information)
    values = covariance @ (edges.pull + surface.pull)
    if up is not None:
        forward, left, _ = (up @ plane.rotation).tolist()
        surprise = np.array([-left, forward]) - values[_TILTS]
        shared = covariance[:, _TILTS]
        weight = np.linalg.inv(shared[_TILTS] * 2 + np.eye(2) * up_deviation**2)
        if surprise @ weight @ surprise < _SURELY_TILTED:
            gain = shared @ weight * 2
            values, covariance = values + gain @ surprise, covariance - gain @ shared.T

    pose_covariance = covariance[:6, :6] * _WIDENING * _WIDENING[:, None]
    extra = _LEAST_DEVIATIONS**2
    # A face that reads bent is not where it seems, and may be as wrong in the ways that it hides.
    sag, half_width = float(values[SAG]), float(values[HALF_WIDTH])
    bend = max(sag * sag - 4 * float(covariance[SAG, SAG]), 0)
    extra[X] += bend / 4
    extra[YAW] += bend / (4 * half_width) ** 2
    extra[PITCH] += bend
    origin = plane.origin + plane.rotation @ values[:3]
    rotation = plane.rotation @ cv2.Rodrigues(values[3:6])[0]
    deviations = np.sqrt(covariance.diagonal())
    return Pose(Plane(origin, rotation), values, pose_covariance + np.diag(extra), deviations)
