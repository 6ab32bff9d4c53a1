"""How far a pose lies from the truth."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_sim.shot import Face

# The 95% point of the chi-squared distribution with six degrees of freedom.
REGION_95 = 12.592


@dataclass(frozen=True)
class PoseError:
    """Signed errors along and about the true pallet's axes, in metres and degrees."""

    range: float
    across: float
    height: float
    roll: float
    pitch: float
    yaw: float


def pose_error(face: Face, position: Array, rotation: Array) -> PoseError:
    """The error of a pose in the optical frame."""
    shift, turn = _offsets(face, position, rotation).reshape(2, 3) @ face.rotation
    return PoseError(*shift.tolist(), *map(math.degrees, turn))


def squared_mahalanobis(face: Face, position: Array, rotation: Array, covariance: Array) -> float:
    """The error in units of the claimed covariance; under `REGION_95` inside the 95% region."""
    offsets = _offsets(face, position, rotation)
    return float(offsets @ np.linalg.solve(covariance, offsets))


def _offsets(face: Face, position: Array, rotation: Array) -> Array:
    turn = cv2.Rodrigues(np.asarray(rotation, np.float64) @ face.rotation.T)[0]
    return np.concatenate([position - face.position, turn.ravel()])
