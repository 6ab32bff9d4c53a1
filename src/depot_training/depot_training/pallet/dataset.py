"""The detector's examples: simulated frames at its input size, with the corners of each face."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from depot_core.arrays import Array
from depot_sim.cameras import random_camera
from depot_sim.scenes import Conditions, random_scene
from depot_sim.sensor import random_sensor
from depot_sim.shot import Face, shoot
from depot_sim.world import Random
from pallet_perception.detector import network_input

# A face that is too small, hidden or oblique to demand is not background either.
PADDING, IGNORED, TARGET = 0, 1, 2
MOST_FACES = 16

VARIED = Conditions(
    distance=(0.9, 3.3),
    yaw_degrees=(0, 33),
    low_camera=0.25,
    no_pallet=0.18,
    cut=0.2,
    worn=0.35,
    wrapped=0.08,
    blocked=0.06,
    occluded=0.1,
    rolled=0.2,
)


def random_conditions(rng: Random) -> Conditions:
    """Mostly the working range, and now and then its extremes."""
    if rng.random() < 0.7:
        return VARIED
    return replace(VARIED, distance=(0.6, 5.3), yaw_degrees=(0, 50))


def detector_example(rng: Random, width: int, height: int) -> dict[str, Array]:
    """One frame in 16-bit millimetres, with its pixel angles, corners and labels."""
    camera, sensor = random_camera(rng), random_sensor(rng, rays_per_pixel=4)
    if camera.width > 1.25 * width:
        # The network sees only some of a fine camera's pixels, so render only those.
        sharp = rng.random() < 1 - width / camera.width
        sensor = replace(sensor, rays_per_pixel=1, blur=0.0) if sharp else sensor
        camera = camera.resized(width, height)
    world, camera_pose = random_scene(rng, camera, random_conditions(rng))
    shot = shoot(rng, world, camera, camera_pose, sensor)
    depth, pixel_angles = network_input(shot.depth, camera, width, height)
    scale = np.array([width / camera.width, height / camera.height])
    faces = sorted(((_label(face, scale), i) for i, face in enumerate(shot.faces)), reverse=True)
    corners, labels = np.zeros((MOST_FACES, 4, 2), np.float32), np.zeros(MOST_FACES, np.int8)
    for slot, (label, index) in enumerate(faces[:MOST_FACES]):
        corners[slot], labels[slot] = (shot.faces[index].corners + 0.5) * scale, label
    return {
        "depth": np.rint(depth * 1000).astype(np.uint16)[None],
        "pixel_angles": pixel_angles,
        "corners": corners,
        "labels": labels,
    }


def _label(face: Face, scale: Array) -> int:
    if face.in_view < 0.6 or face.visible < 0.2 or face.yaw_degrees > 66 or face.view_degrees > 75:
        return PADDING
    height = (face.corners[2:, 1] - face.corners[:2, 1]).mean() * min(scale[1], 1)
    plain = face.blocks_seen and face.visible > 0.65 and face.in_view > 0.7
    facing = face.yaw_degrees < 52 and face.view_degrees < 58
    return TARGET if plain and facing and height > 3.2 else IGNORED
