"""Small scenes made to order, for tests that need to know what is where."""

import math

import numpy as np

from depot_sim.cameras import camera_with_view
from depot_sim.pallets import EPAL, add_pallet
from depot_sim.sensor import Sensor
from depot_sim.shot import shoot
from depot_sim.world import BODY_FROM_OPTICAL, Part, World, around, pose

CAMERA = camera_with_view(320, 240, 60)


def room(*designs_and_poses, floor=True):
    """Pallets in front of a wall. With none given, an EPAL at the origin."""
    world, walls = World(), Part()
    for design, where in designs_and_poses or [(EPAL, pose())]:
        add_pallet(world, np.random.default_rng(0), design, where)
    if floor:
        walls.add(around(0, 20), around(0, 20), (-0.1, 0))
    walls.add((3, 3.1), around(0, 20), (-3, 5))
    world.add(walls, pose())
    return world


def add_box(world, x, y, z, albedo=0.5):
    box = Part(albedo)
    box.add(x, y, z)
    world.add(box, pose())
    return world


def view(world, distance=2.0, bearing=0.0, height=0.3, turn=0.0, roll=0.0, **options):
    """From `bearing` degrees round the origin, looking at it and then `turn` degrees left."""
    angle = math.radians(bearing)
    x, y = -distance * math.cos(angle), -distance * math.sin(angle)
    pitch = math.atan2(height - 0.07, distance)
    body = pose(x, y, height, angle + math.radians(turn), pitch, math.radians(roll))
    rng = np.random.default_rng(options.get("seed", 0))
    camera, sensor = options.get("camera", CAMERA), options.get("sensor", Sensor(rays_per_pixel=4))
    return shoot(rng, world, camera, body @ BODY_FROM_OPTICAL, sensor)
