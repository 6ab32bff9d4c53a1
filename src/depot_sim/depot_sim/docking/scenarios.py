"""Places to pick from. The face of the pallet to pick is at the world's origin, or above it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from depot_core.arrays import Array
from depot_sim import props
from depot_sim.docking.site import Site, SitePallet
from depot_sim.docking.truck import TruckDesign
from depot_sim.pallets import EPAL, THREE_RUNNER, PalletDesign, random_design
from depot_sim.world import CYLINDER, Part, Random, around, pose
from pallet_perception.forks import Forks

TRAVEL_HEIGHT = 0.12
# A truck is not sent for a pallet that leaves its tines less room than this.
_ROOM_ACROSS, _ROOM_UPRIGHT = 0.04, 0.018


@dataclass(frozen=True)
class Scenario:
    """A site, the pallet to pick there, and where the truck's forks start."""

    site: Site
    target: SitePallet
    forks_start: Array


def start_pose(truck: TruckDesign, distance: float, off_line: float, degrees: float) -> Array:
    """The forks, for a camera that is this far before the face and to the left of its line."""
    camera = pose(-distance, off_line, TRAVEL_HEIGHT, math.radians(degrees))
    return np.asarray(camera @ pose(-truck.camera_on_forks[0, 3]))


def random_row(rng: Random, truck: TruckDesign, worn: bool = False) -> Scenario:
    """A pallet between two neighbours, seen from 2 to 3.5 m, 0.5 m off line and 20 degrees off."""
    site = room(rng, wall=rng.uniform(1.7, 4))
    design = _design_for(rng, truck.forks)
    target = site.add_pallet(design, pose(), _maybe_load(rng, design), worn)
    for side in (1, -1):
        other = design if rng.random() < 0.6 else random_design(rng)
        across = (design.front.width + other.front.width) / 2 + rng.uniform(0.1, 0.3)
        where = pose(rng.uniform(-0.1, 0.15), side * across, yaw=rng.uniform(-0.04, 0.04))
        if rng.random() < 0.25:
            site.add_pallet(other, where, worn=worn)
            where = where @ pose(z=other.front.height)
        site.add_pallet(other, where, _maybe_load(rng, other), worn)
    start = start_pose(truck, rng.uniform(2, 3.5), rng.uniform(-0.5, 0.5), rng.uniform(-20, 20))
    return Scenario(site, target, start)


def showroom(rng: Random, truck: TruckDesign) -> Scenario:
    """A loaded Euro pallet between a pallet of drums and a stack of empty ones."""
    site = room(rng, wall=2.2)
    target = site.add_pallet(EPAL, pose(), cartons(EPAL, 0.7))
    drums = Part(0.4)
    for x, y in ((0.3, -0.24), (0.3, 0.24), (0.85, -0.24), (0.85, 0.24)):
        drums.add(around(x, 0.44), around(y, 0.44), (0, 0.65), CYLINDER)
    site.add_pallet(THREE_RUNNER, pose(0.1, -1.1, yaw=-0.08), drums)
    add_stack(site, EPAL, pose(0.05, 1.0, yaw=0.05), 3)
    return Scenario(site, target, start_pose(truck, 3.4, -0.45, -8))


def add_stack(site: Site, design: PalletDesign, where: Array, count: int) -> list[SitePallet]:
    """Empty pallets, lowest first, none quite square on the one below."""
    stack = [
        site.add_pallet(design, where @ pose(0.02 * (level % 2), 0, level * design.front.height))
        for level in range(count)
    ]
    for level, pallet in enumerate(stack):
        pallet.stacked = stack[level + 1 :]
    return stack


def add_rack(site: Site, where: Array, width: float, level: float) -> None:
    """One bay with one pair of beams, whose tops are `level` high."""
    rack = Part(0.5)
    for x in (0.05, 1.05):
        for side in (1, -1):
            rack.add((x, x + 0.08), around(side * (width / 2 + 0.05), 0.1), (0, 3))
        rack.add((x, x + 0.05), around(0, width), (level - 0.1, level))
    site.fixtures.add(rack, where)


def cartons(design: PalletDesign, height: float) -> Part:
    part, width = Part(0.6), design.front.width
    for side, top in ((-1, 0.7 * height), (1, height)):
        part.add((0.04, design.side.width - 0.04), around(side * width / 4, width / 2.2), (0, top))
    return part


def room(rng: Random, wall: float) -> Site:
    site, back = Site(rng), Part(0.4)
    back.add((wall, wall + 0.1), around(0, 30), (0, 6))
    site.fixtures.add(back, pose())
    return site


def _maybe_load(rng: Random, design: PalletDesign) -> Part | None:
    return props.load(rng, design.front.width, design.side.width)[0] if rng.random() < 0.7 else None


def _design_for(rng: Random, forks: Forks) -> PalletDesign:
    while True:
        design = random_design(rng)
        face = design.front
        inner = (forks.spacing - forks.width - face.centre_block) / 2
        across = min(inner, face.pocket_width - inner - forks.width)
        upright = (face.pocket_top - face.pocket_bottom - forks.thickness) / 2
        if across >= _ROOM_ACROSS and upright >= _ROOM_UPRIGHT:
            return design
