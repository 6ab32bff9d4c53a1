"""A depth frame as points, for asking what lies in a box."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple, Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole

# All of a 176x144 frame, and every fourth row and column of a 640x480 one.
_MOST_POINTS = 26_000
# Neighbours further apart than this, in metres and for each metre of depth, are on no one surface.
_SURFACE_STEP, _SURFACE_STEP_PER_METRE = 0.025, 0.01
_NEAREST = 0.05


class Box(NamedTuple):
    """A box along the axes of some frame. Points and rays are (3, ...) in that frame."""

    low: Sequence[float]
    high: Sequence[float]

    def grown(self, margin: float) -> Box:
        return Box([end - margin for end in self.low], [end + margin for end in self.high])

    def holds(self, points: Array) -> Array:
        inside: Array = np.ones(points.shape[1:], bool)
        for values, low, high in zip(points, self.low, self.high):
            inside &= (values >= low) & (values <= high)
        return inside

    def crossed(self, eye: Array, rays: Array) -> tuple[Array, Array]:
        """The multiples of each ray at which it enters and leaves. A miss leaves first."""
        enters, leaves = np.full_like(rays[0], -np.inf), np.full_like(rays[0], np.inf)
        for start, ray, low, high in zip(eye.tolist(), rays, self.low, self.high):
            per_metre = 1 / np.where(ray == 0, 1e-9, ray)
            first, second = (low - start) * per_metre, (high - start) * per_metre
            enters = np.maximum(enters, np.minimum(first, second))
            leaves = np.minimum(leaves, np.maximum(first, second))
        return enters, leaves


def transformed(transform: Array, points: Array) -> Array:
    """Points (3, ...) carried by a 4x4 transform."""
    transform = transform.astype(points.dtype)
    flat = transform[:3, :3] @ points.reshape(3, -1) + transform[:3, 3:]
    return np.asarray(flat.reshape(points.shape))


class Probes(NamedTuple):
    """What the camera measured towards each of some points."""

    in_view: Array
    rays: Array
    """(3, count): x/z, y/z and 1."""
    depth: Array
    """0 for no return, and out of view."""


def probe(frame: DepthFrame, points: Array) -> Probes:
    """Look towards points (3, count) of the optical frame."""
    camera = frame.camera
    rays = points / np.maximum(points[2], _NEAREST)
    columns = np.rint(rays[0] * camera.fx + camera.cx).astype(np.intp)
    rows = np.rint(rays[1] * camera.fy + camera.cy).astype(np.intp)
    in_view = (points[2] >= _NEAREST) & (columns >= 0) & (columns < camera.width)
    in_view &= (rows >= 0) & (rows < camera.height)
    depth = frame.depth.take(rows * camera.width + columns, mode="clip") * in_view
    return Probes(in_view, rays, depth)


class PointGrid:
    """Evenly spaced pixels of a frame, so few that any resolution costs the same."""

    def __init__(self, frame: DepthFrame) -> None:
        step = math.ceil(math.sqrt(frame.depth.size / _MOST_POINTS))
        self.depth = np.ascontiguousarray(frame.depth[::step, ::step])
        self.returned = self.depth > 0
        if frame.rays is None:
            self.rays = _ideal_rays(frame.camera, step)
        else:
            self.rays = _with_unit_z(frame.rays[::step, ::step])
        self.points = self.rays * self.depth
        """(3, height, width) in the optical frame."""
        self.cell_angle = step / math.sqrt(frame.camera.fx * frame.camera.fy)

    @functools.cached_property
    def on_surface(self) -> Array:
        """The points that continue a surface both across and up, which mixed pixels do not."""
        depth = self.depth
        step = _SURFACE_STEP + _SURFACE_STEP_PER_METRE * depth
        across = np.abs(depth[:, 1:] - depth[:, :-1]) < step[:, 1:]
        up = np.abs(depth[1:] - depth[:-1]) < step[1:]
        found = np.zeros(depth.shape, bool)
        found[1:-1, 1:-1] = (across[1:-1, 1:] & across[1:-1, :-1]) & (up[1:, 1:-1] | up[:-1, 1:-1])
        return np.asarray(found & self.returned)

    def area(self, chosen: Array) -> float:
        """Square metres that the chosen points cover, as the camera sees them."""
        return float(np.square(self.depth[chosen] * self.cell_angle).sum())


@functools.lru_cache(maxsize=8)
def _ideal_rays(camera: Pinhole, step: int) -> Array:
    return _with_unit_z(camera.ray_grid()[::step, ::step])


def _with_unit_z(rays: Array) -> Array:
    return np.stack([rays[..., 0], rays[..., 1], np.ones(rays.shape[:2])]).astype(np.float32)
