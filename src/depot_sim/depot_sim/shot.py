"""One simulated frame, with the truth about each entry face in it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole
from depot_sim.raycast import cast
from depot_sim.sensor import Sensor, measure
from depot_sim.world import FaceLayout, PlacedFace, Random, World


@dataclass(frozen=True)
class Face:
    """An entry face in the camera's optical frame."""

    position: Array
    rotation: Array
    layout: FaceLayout
    corners: Array
    """(4, 2) pixels: top left, top right, bottom right, bottom left. They may leave the image."""
    in_view: float
    """The share of the face's width that lies in the image."""
    visible: float
    """The share of its solid surface in the image that nothing hides and that returned light."""
    blocks_seen: bool
    """Whether a good part of each of the three blocks can be seen."""
    yaw_degrees: float
    """Between the camera's heading and the face's x axis."""
    view_degrees: float
    """Between the line of sight and the face's x axis, seen from above."""
    placed: PlacedFace

    @property
    def bbox(self) -> Array:
        """x0, y0, x1, y1 of the corners."""
        return np.concatenate([self.corners.min(0), self.corners.max(0)])


@dataclass(frozen=True)
class Shot:
    """A depth image in float32 metres, with 0 for no return, and its truth."""

    depth: Array
    camera: Pinhole
    camera_pose: Array
    """4x4: the optical frame in the world."""
    faces: tuple[Face, ...]
    """Each face that is turned to the camera and at least partly in the picture."""

    @property
    def up(self) -> Array:
        """The world's up in the optical frame."""
        return self.camera_pose[2, :3]

    def frame(self, with_up: bool = False) -> DepthFrame:
        """The image as a pipeline takes it."""
        return DepthFrame(self.depth, self.camera, up=self.up if with_up else None)


def shoot(rng: Random, world: World, camera: Pinhole, camera_pose: Array, sensor: Sensor) -> Shot:
    """Photograph a world."""
    ideal, shade, owner = cast(world, camera, camera_pose, sensor.rays_per_pixel)
    depth = measure(rng, sensor, camera, ideal, shade, owner)
    from_world = np.linalg.inv(camera_pose)
    faces = [_observe(face, from_world, camera, ideal[0], depth) for face in world.faces]
    return Shot(depth, camera, camera_pose, tuple(face for face in faces if face is not None))


def _observe(
    placed: PlacedFace, from_world: Array, camera: Pinhole, ideal: Array, depth: Array
) -> Face | None:
    transform = from_world @ placed.pose
    rotation, position, layout = transform[:3, :3], transform[:3, 3], placed.layout
    sight, heading = position @ rotation, rotation[2]
    if sight[0] <= 0.05:
        return None
    half, top = layout.width / 2, layout.height
    corners = (
        np.array([[half, top], [-half, top], [-half, 0], [half, 0]]) @ rotation.T[1:] + position
    )
    if corners[:, 2].min() < 0.1:
        return None
    # Probe the three blocks and the deck, 12 points each.
    spread = np.linspace(0.1, 0.9, 4)
    block_heights = np.array([0.25, 0.5, 0.8]) * layout.pocket_top
    probes = np.empty((4, 12, 2))
    for index, (low, high) in enumerate(layout.block_spans):
        probes[index, :, 0] = np.repeat(low + spread * (high - low), 3)
        probes[index, :, 1] = np.tile(block_heights, 4)
    probes[3, :, 0], probes[3, :, 1] = np.linspace(-half, half, 12), (layout.pocket_top + top) / 2
    points = probes @ rotation.T[1:] + position
    pixels = np.rint(camera.project(points)).astype(int)
    size = (camera.width, camera.height)
    inside = ((pixels >= 0) & (pixels < size)).all(-1)
    if not inside.any():
        return None
    u, v = np.moveaxis(pixels.clip(0, np.subtract(size, 1)), -1, 0)
    hidden = (ideal[v, u] > 0) & (ideal[v, u] < points[..., 2] * 0.98 - 0.05)
    seen = inside & ~hidden & (depth[v, u] > 0)
    corner_pixels = camera.project(corners)
    outline = np.linspace(corner_pixels[[0, 3]], corner_pixels[[1, 2]], 50)
    return Face(
        position=position,
        rotation=rotation,
        layout=layout,
        corners=corner_pixels,
        in_view=float(((outline >= 0) & (outline <= np.subtract(size, 1))).all((1, 2)).mean()),
        visible=float(seen.sum() / inside.sum()),
        blocks_seen=bool((seen[:3].sum(1) >= 3).all()),
        yaw_degrees=abs(math.degrees(math.atan2(heading[1], heading[0]))),
        view_degrees=abs(math.degrees(math.atan2(sight[1], sight[0]))),
        placed=placed,
    )
