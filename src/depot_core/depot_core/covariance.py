"""Pose covariances as ROS has them: x, y, z, then small rotations about the same fixed axes."""

from __future__ import annotations

import numpy as np

from depot_core.arrays import Array


def rotated_covariance(covariance: Array, rotation: Array) -> Array:
    """A 6x6 covariance in the frame that the 3x3 `rotation` leads to."""
    both = np.zeros((6, 6))
    both[:3, :3] = both[3:, 3:] = rotation
    turned: Array = both @ covariance @ both.T
    return turned
