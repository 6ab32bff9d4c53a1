"""The up direction from the floor that a pallet stands on, when the camera sees it.

A face is only 15 cm high, so it tells its own pitch to a degree at best, and on real cameras the
light that bounces off the floor tips it by several more.
"""

from __future__ import annotations

import math

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from pallet_perception.face.algebra import invert, middle
from pallet_perception.face.layout import HALF_WIDTH, ROLL, Y, Z
from pallet_perception.face.sampling import Plane, read_pixels, whole

# Where to look: across the face's width, and from its base down to the bottom of the image.
_ACROSS = np.repeat(np.linspace(-1, 1, 12), 8)
_DOWN = np.tile(np.linspace(0.15, 1, 8) ** 2, 12)
_LEAST_POINTS = 36
# The floor must pass this close to the pallet's base; a rack's does not.
_GREATEST_GAP = 0.025
_RIDGE = np.eye(3) * 1e-9


def floor_up(frame: DepthFrame, plane: Plane, values: Array) -> Array | None:
    """The unit normal of the floor before a face, or None if the pallet is not seen on one."""
    y, z, roll, half = values[[Y, Z, ROLL, HALF_WIDTH]].tolist()
    base = plane.origin + plane.rotation.dot((0, y, z))
    foot = np.array([y + half * _ACROSS, z + half * roll * _ACROSS])
    columns, rows = plane.in_image(frame.camera, foot.T)
    rows += _DOWN * (frame.camera.height - 1 - rows)
    pixels = read_pixels(frame, whole(columns), whole(rows))
    points = pixels.rays * pixels.depth
    terms = plane.rotation.T.dot(points - base[:, None])
    terms = terms.compress((pixels.depth > 0) & (terms[0] < -0.05), 1)
    if terms.shape[1] < _LEAST_POINTS:
        return None
    height = terms[2].copy()
    terms[2] = 1
    level = height - roll * terms[1]
    near = np.abs(level - middle(level / terms[0]) * terms[0]) < _GREATEST_GAP
    if np.count_nonzero(near) < max(_LEAST_POINTS, 0.6 * len(near)):
        return None
    terms, height = terms.compress(near, 1), height[near]
    covariance = invert(terms.dot(terms.T) + _RIDGE)
    fit = covariance.dot(terms.dot(height))
    misses = height - fit.dot(terms)
    rise, lean, gap = fit.tolist()
    deviation = math.sqrt(covariance[0, 0] * misses.dot(misses) / len(misses))
    if abs(gap) > _GREATEST_GAP or deviation > 0.006 or covariance[0, 0] > 3:
        return None
    normal: Array = plane.rotation.dot((-rise, -lean, 1)) / math.sqrt(1 + rise * rise + lean * lean)
    return normal
