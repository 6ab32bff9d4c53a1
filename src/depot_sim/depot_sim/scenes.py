"""Random warehouse scenes, and where the camera stands in them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole
from depot_sim import props
from depot_sim.pallets import PalletDesign, add_pallet, random_design
from depot_sim.world import BODY_FROM_OPTICAL, Part, Random, Span, World, around, pose


@dataclass(frozen=True)
class Conditions:
    """What to draw a scene from. The subject is the pallet or look-alike that the camera faces."""

    distance: Span = (1.0, 3.0)
    yaw_degrees: Span = (0.0, 30.0)
    """Between the camera's heading and the subject's x axis, to either side."""
    camera_height: Span = (-0.5, 1.2)
    """Above the subject's base."""
    low_camera: float = 0.0
    """The chance of a camera at fork level instead, 5 to 25 cm up. The rest are chances too."""
    no_pallet: float = 0.0
    cut: float = 0.0
    """The subject may cross the image's edge."""
    worn: float = 0.0
    wrapped: float = 0.0
    blocked: float = 0.0
    occluded: float = 0.0
    rolled: float = 0.0
    """The camera rolls by up to 12 degrees, rather than by about 1."""


def random_scene(rng: Random, camera: Pinhole, conditions: Conditions) -> tuple[World, Array]:
    """A world and the pose of the camera's optical frame. The subject's faces come first."""
    low = rng.random() < conditions.low_camera
    height = rng.uniform(*((0.05, 0.25) if low else conditions.camera_height))
    racked = height < 0.05 or rng.random() < 0.18
    base = rng.uniform(0.65, 2.2) if racked else 0.0
    design = random_design(rng)
    world = World()
    empty = rng.random() < conditions.no_pallet
    if empty:
        left, right = rng.uniform(0.5, 1.6), -rng.uniform(0.5, 1.6)
        if not racked or rng.random() < 0.5:
            world.add(props.look_alike(rng), pose(z=base))
        for y in (left + 0.5, right - 0.5) if rng.random() < 0.5 else ():
            world.add(props.look_alike(rng), pose(rng.uniform(0.8, 1.5), y, 0, rng.normal(0, 0.4)))
    else:
        left, right = _add_row(world, rng, design, base, conditions)
    if racked:
        levels = [base, base + rng.uniform(1.7, 2.1)]
        bay = props.rack(rng, left + rng.uniform(0.05, 0.3), right - rng.uniform(0.05, 0.3), levels)
        world.add(bay, pose(rng.uniform(-0.08, 0.12)))
        if not empty and base > 1.7:
            _add_unit(world, rng, random_design(rng), pose(y=rng.uniform(-0.2, 0.2)), conditions)
    body = _aim(rng, camera, conditions, design.front.width, base, height)
    _add_surroundings(world, rng, body, conditions, with_pallets=not empty)
    if rng.random() < 0.25:
        heading = math.atan2(body[1, 0], body[0, 0])
        tines = max(body[2, 3] - rng.uniform(0.08, 0.45), 0.05)
        world.add(props.forks(rng), pose(body[0, 3], body[1, 3], tines, heading))
    if rng.random() < conditions.occluded:
        x, y = body[:2, 3] * rng.uniform(0.25, 0.6) + rng.normal(0, 0.5, 2) * (0.3, 1)
        world.add(props.clutter(rng), pose(x, y, 0, rng.uniform(-1, 1)))
    return world, body @ BODY_FROM_OPTICAL


def _add_row(
    world: World, rng: Random, design: PalletDesign, base: float, conditions: Conditions
) -> Span:
    """The subject and its neighbours; returns the y of the row's left and right end."""
    _add_unit(world, rng, design, pose(z=base), conditions)
    crowded, ends = rng.random() < 0.35, []
    for side in (1, -1):
        end = design.front.width / 2
        while crowded and end < 2 and rng.random() < 0.6:
            other = design if rng.random() < 0.6 else random_design(rng)
            gap = rng.uniform(0.01, 0.08) if rng.random() < 0.5 else rng.uniform(0.08, 0.4)
            y = side * (end + gap + other.front.width / 2)
            x = rng.normal(0, rng.choice((0.005, 0.04, 0.04 if base else 0.2)))
            turn = side * rng.uniform(-gap / 1.5, 0.04)  # never into its neighbour
            _add_unit(world, rng, other, pose(x, y, base, turn), conditions)
            end += gap + other.front.width
        ends.append(side * end)
    return ends[0], ends[1]


def _add_unit(
    world: World, rng: Random, design: PalletDesign, where: Array, conditions: Conditions
) -> None:
    """One pallet or a stack of them, with or without a load."""
    width, length, height = design.front.width, design.side.width, design.front.height
    for level in range(rng.integers(2, 6) if rng.random() < 0.17 else 1):
        if level:
            slip = rng.normal(0, (0.012, 0.015, 0.012)) * rng.choice((0.1, 1, 1, 2))
            where = where @ pose(slip[0], slip[1], height, slip[2])
        blocked = (rng.random() < conditions.blocked, rng.random() < conditions.blocked)
        add_pallet(world, rng, design, where, worn=rng.random() < conditions.worn, blocked=blocked)
    wrapped = rng.random() < conditions.wrapped
    if wrapped or rng.random() < 0.6:
        goods, top = props.load(rng, width, length)
        world.add(goods, where @ pose(z=height))
        if wrapped:
            low = rng.uniform(0.1, 0.9) * height
            world.add(props.film(rng, width, length, low, height + top), where)
        if top < 0.9 and rng.random() < 0.08:
            x, y = rng.normal(0, 0.02, 2)
            add_pallet(world, rng, design, where @ pose(x, y, height + top))


def _aim(
    rng: Random, camera: Pinhole, conditions: Conditions, width: float, base: float, height: float
) -> Array:
    """The camera's body frame, set so that the subject falls anywhere in the picture."""
    distance = rng.uniform(*conditions.distance)
    heading = math.radians(rng.uniform(*conditions.yaw_degrees)) * rng.choice((-1, 1))
    half_across = math.atan(camera.width / 2 / camera.fx)
    half_up = math.atan(camera.height / 2 / camera.fy)
    room = max(half_across - math.atan(width / 2 / distance) - 0.05, 0)
    if rng.random() < conditions.cut:
        room = half_across
    # The subject is never seen more than 10 degrees further round than the greatest yaw.
    limit = math.radians(conditions.yaw_degrees[1] + 10)
    bearing = float(np.clip(heading + rng.uniform(-room, room), -limit, limit))
    down = math.atan2(height - 0.07, distance)
    slack = max(half_up - 0.16 / distance - 0.03, 0)
    pitch = rng.uniform(down - slack, down + slack)
    if rng.random() < 0.6:  # most cameras are mounted about level
        pitch = float(np.clip(rng.normal(0.03, 0.08), down - slack, down + slack))
    roll = rng.uniform(-0.21, 0.21) if rng.random() < conditions.rolled else rng.normal(0, 0.02)
    x, y = -distance * math.cos(bearing), -distance * math.sin(bearing)
    return pose(x, y, base + height, heading, pitch, roll)


def _add_surroundings(
    world: World, rng: Random, body: Array, conditions: Conditions, with_pallets: bool
) -> None:
    """The floor, walls, and things that stand beside and behind the subject."""
    floor = Part(rng.uniform(0.05, 0.7))
    floor.add(around(0, 40), around(0, 40), (-0.1, 0))
    world.add(floor, pose())
    walls = Part(rng.uniform(0.1, 0.9))
    if rng.random() < 0.7:
        back = 1.55 + rng.exponential(1.5)
        walls.add((back, back + 0.2), around(0, 30), (0, 7))
    if rng.random() < 0.3:
        y = rng.choice((-1, 1)) * (abs(body[1, 3]) + rng.uniform(1.0, 3))
        walls.add((-6, 12), around(y, 0.2), (0, 7))
    world.add(walls, pose(yaw=rng.normal(0, 0.05)))
    for _ in range(rng.poisson(2.5)):
        where = pose(rng.uniform(2.2, 6), rng.uniform(-4, 4), 0, rng.normal(0, 0.5))
        kind = rng.random()
        if kind < 0.2 and with_pallets:
            _add_unit(world, rng, random_design(rng), where, conditions)
        elif kind < 0.4:
            world.add(props.look_alike(rng), where)
        else:
            world.add(props.clutter(rng), where)
    for side in (1, -1):
        if len(world.faces) <= 4 and rng.random() < 0.25:
            beside = pose(rng.uniform(0, 0.8), side * rng.uniform(1.3, 2), 0, rng.normal(0, 0.2))
            world.add(props.clutter(rng), beside)
