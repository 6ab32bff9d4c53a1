"""Original points, looked at from a face: where each ray crosses it, and how far behind it ends."""

from __future__ import annotations

import functools
from typing import NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole


class NotAFace(Exception):  # noqa: N818 - an outcome rather than a fault
    """The points do not bear a detection out. The message is the reason that users see."""


class Plane(NamedTuple):
    """A face's frame in the optical frame: x into the pallet, y left, z up."""

    origin: Array
    rotation: Array
    sag: float = 0.0
    """How far the middle reads behind the ends, as multipath makes it on real cameras."""
    half_width: float = 1.0

    def points(self, across_and_up: Array) -> Array:
        """Optical-frame points (..., 3) of positions (..., 2) on the face."""
        points: Array = across_and_up.dot(self.rotation.T[1:]) + self.origin
        return points

    def in_image(self, camera: Pinhole, across_and_up: Array) -> Array:
        """The columns and rows (2, ...) of positions (..., 2) on the face."""
        to_optical = self.rotation.take(_ACROSS_UP_FORWARD, 1)
        to_optical[:, 2] = self.origin
        places = across_and_up.reshape(1, -1, 2)
        spots = cv2.perspectiveTransform(places, _matrices(camera)[0].dot(to_optical))[0]
        return np.ascontiguousarray(spots.T).reshape(2, *across_and_up.shape[:-1])


class Pixels(NamedTuple):
    """Some pixels of a frame."""

    rays: Array
    """(3, ...): x/z, y/z and 1."""
    depth: Array
    """0 for no return, and outside the image."""
    inside: Array


class Crossings(NamedTuple):
    """Rays in a plane's frame."""

    y: Array
    z: Array
    slope_y: Array
    """How far the ray moves across for each metre that it goes in."""
    slope_z: Array
    behind: Array
    """How far behind the face the ray ended; `NO_RETURN` if it did not."""


NO_RETURN = 20.0
UP_WHEN_LEVEL = np.array([0.0, -1.0, 0.0])
_ACROSS_UP_FORWARD = np.array([1, 2, 0])


def read_pixels(frame: DepthFrame, columns: Array, rows: Array) -> Pixels:
    """The points at whole-numbered pixels of one shape, which may lie outside the image."""
    camera = frame.camera
    # As unsigned numbers, the negative ones are too large as well.
    inside = (columns.view(np.uintp) < camera.width) & (rows.view(np.uintp) < camera.height)
    index = rows * camera.width + columns
    depth = frame.depth.take(index, mode="clip")
    depth[~inside] = 0
    rays = np.empty((3, *columns.shape), np.float32)
    rays[0], rays[1], rays[2] = columns, rows, 1
    rays = _matrices(camera)[1].dot(rays.reshape(3, -1)).reshape(rays.shape)
    if frame.rays is not None:
        np.copyto(rays[0], frame.rays.take(2 * index, mode="clip"), where=inside)
        np.copyto(rays[1], frame.rays.take(2 * index + 1, mode="clip"), where=inside)
    return Pixels(rays, depth, inside)


@functools.lru_cache(maxsize=8)
def _matrices(camera: Pinhole) -> tuple[Array, Array]:
    """From rays to pixels, and back."""
    return camera.matrix, np.linalg.inv(camera.matrix).astype(np.float32)


def cross(pixels: Pixels, plane: Plane) -> Crossings:
    """Where the pixels' rays cross the plane."""
    rays = plane.rotation.T.astype(np.float32).dot(pixels.rays.reshape(3, -1))
    rays = rays.reshape(pixels.rays.shape)
    distance, shift_y, shift_z = plane.origin.dot(plane.rotation).tolist()
    inward = np.maximum(rays[0], 0.05)  # rays that run along the face never meet it
    slope_y, slope_z = rays[1] / inward, rays[2] / inward
    y, z = slope_y * distance - shift_y, slope_z * distance - shift_z
    behind = pixels.depth * inward - distance
    if plane.sag:
        behind -= plane.sag * np.maximum(1 - (y / plane.half_width) ** 2, 0)
    behind[pixels.depth == 0] = NO_RETURN
    return Crossings(y, z, slope_y, slope_z, behind)


def whole(values: Array) -> Array:
    """The nearest pixel indices."""
    return np.rint(values).astype(np.intp)
