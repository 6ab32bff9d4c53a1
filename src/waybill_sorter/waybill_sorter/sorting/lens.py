"""Between a few pixels and their rays, through a lens that may distort."""

from __future__ import annotations

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.calibration import FISHEYE_MODELS, Calibration

_NEWTON_STEPS = 12
_NUDGE = 1e-6
_NEAR_PIXELS = 1e-3


class Lens:
    """For pictures of one size. A ray is x/z and y/z."""

    def __init__(self, calibration: Calibration, width: int, height: int) -> None:
        self.camera = calibration.camera_for(width, height)
        self._is_distorted = calibration.is_distorted
        self._is_fisheye = calibration.distortion_model in FISHEYE_MODELS
        self._coefficients = np.pad(calibration.distortion, (0, 14))[
            : 4 if self._is_fisheye else 14
        ]

    def pixels(self, rays: Array) -> Array:
        """(n, 2) of (n, 2)."""
        points = np.column_stack([rays, np.ones(len(rays))])
        if not self._is_distorted:
            return self.camera.project(points)
        project = (cv2.fisheye if self._is_fisheye else cv2).projectPoints
        still = np.zeros(3)
        found = project(points[None], still, still, self.camera.matrix, self._coefficients)[0]
        return np.asarray(found).reshape(-1, 2)

    def rays(self, pixels: Array) -> Array:
        """The reverse. OpenCV's own stops pixels short in the corners of a wide lens."""
        rays = self.camera.rays(np.asarray(pixels, float))
        for _ in range(_NEWTON_STEPS * self._is_distorted):
            nudged = np.vstack([rays, rays + np.array([_NUDGE, 0]), rays + np.array([0, _NUDGE])])
            here, right, below = np.split(self.pixels(nudged), 3)
            if np.abs(pixels - here).max() < _NEAR_PIXELS:
                break
            slopes = np.stack([right - here, below - here], -1) / _NUDGE
            # Past the edge of the picture a polynomial may fold back, and has no inverse there.
            steps = (np.linalg.pinv(slopes) @ (pixels - here)[..., None])[..., 0]
            rays = rays + steps.clip(-0.3, 0.3)
        return rays
