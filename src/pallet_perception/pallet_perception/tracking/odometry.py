"""How a camera's move between two frames makes every remembered pose less sure."""

from __future__ import annotations

import math

import cv2
import numpy as np

from depot_core.arrays import Array

# Variance grows with the distance driven. After a metre, the standard deviations are these shares
# of `odometry_drift`. Wheels slip mostly along their way, and floors are nearly flat.
_ACROSS, _UP, _HEADING, _TILT = 0.25, 0.1, 0.35, 0.1
_MAST = 0.5
# For each second. A still view repeats its errors, so averaging must not go on for ever.
_SETTLING = np.diag([0.001, 0.001, 0.001, 0.001, 0.001, 0.0007]) ** 2
# Metres and radians a second that no truck reaches while it looks at pallets.
_FASTEST, _FASTEST_TURN = 4.0, 3.0
# A smaller leap cannot put one pallet where its neighbour was.
_HARMLESS, _HARMLESS_TURN = 0.25, 0.06


class Motion:
    """From one pose of the camera in the fixed frame to the next."""

    def __init__(self, before: Array, after: Array, seconds: float, drift: float) -> None:
        self._eye = after[:3, 3]
        shift = self._eye - before[:3, 3]
        self._turn = float(np.linalg.norm(cv2.Rodrigues(after[:3, :3] @ before[:3, :3].T)[0]))
        self.distance = math.hypot(*shift)
        self.seconds = seconds
        driven, lifted = math.hypot(*shift[:2]), abs(shift[2])
        across = _ACROSS**2 * driven
        tilt, turn = _TILT**2 * driven, _HEADING**2 * driven + self._turn
        doubt = np.diag([across, across, _UP**2 * driven + _MAST**2 * lifted, tilt, tilt, turn])
        doubt[:2, :2] += np.outer(shift[:2], shift[:2]) / max(driven, 1e-9)
        self._camera_doubt = drift**2 * doubt

    @property
    def is_too_fast(self) -> bool:
        return (
            self.distance > _FASTEST * self.seconds + _HARMLESS
            or self._turn > _FASTEST_TURN * self.seconds + _HARMLESS_TURN
        )

    def doubt_at(self, position: Array) -> Array:
        """The 6x6 covariance that it adds to a pose there: a wrong turn swings far things most."""
        x, y, z = (position - self._eye).tolist()
        lever = np.eye(6)
        lever[:3, 3:] = (0, z, -y), (-z, 0, x), (y, -x, 0)
        doubt: Array = lever @ self._camera_doubt @ lever.T + self.seconds * _SETTLING
        return doubt
