"""One fixed scene for tests and benchmarks: a truck nearing a loaded pallet and its neighbour."""

from __future__ import annotations

from typing import Iterator

import numpy as np

from depot_sim.cameras import camera_with_view
from depot_sim.pallets import EPAL, THREE_RUNNER, add_pallet
from depot_sim.sensor import Sensor
from depot_sim.shot import Shot, shoot
from depot_sim.world import BODY_FROM_OPTICAL, CYLINDER, Part, World, around, pose


def approach(steps: int, width: int = 640, height: int = 480, seed: int = 0) -> Iterator[Shot]:
    """Frames from 3 m to 2.1 m, turning to face the pallets. The right one has a blocked pocket."""
    rng = np.random.default_rng(seed)
    world = World()
    left, right = pose(0, 0.55, yaw=0.1), pose(0.1, -0.55, yaw=-0.12)
    add_pallet(world, rng, EPAL, left)
    add_pallet(world, rng, THREE_RUNNER, right, blocked=(False, True))
    cartons, drums, room = Part(0.6), Part(0.4), Part(0.4)
    for y, top in ((-0.19, 0.5), (0.19, 0.85)):
        cartons.add((0.04, 1.16), around(y, 0.36), (EPAL.front.height, top))
    for y in (-0.24, 0.24):
        drums.add((0.08, 0.52), around(y, 0.44), (THREE_RUNNER.front.height, 0.8), CYLINDER)
    room.add(around(0, 20), around(0, 20), (-0.1, 0))
    room.add((2.4, 2.5), around(0, 20), (0, 5))
    for y in (-1.5, 1.5):
        room.add((0.5, 0.6), around(y, 0.1), (0, 4))
    for part, where in ((cartons, left), (drums, right), (room, pose())):
        world.add(part, where)
    camera = camera_with_view(width, height, 66)
    for left_to_go in np.linspace(1, 0, steps):
        body = pose(-2.1 - 0.9 * left_to_go, -0.6 * left_to_go, 0.4, 0.22 * left_to_go, 0.05)
        yield shoot(rng, world, camera, body @ BODY_FROM_OPTICAL, Sensor(rays_per_pixel=4))
