"""A warehouse whose pallets can be lifted, and which knows when the forks touch anything."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from depot_core.arrays import Array
from depot_core.transforms import inverse, moved
from depot_sim.docking.truck import TruckDesign
from depot_sim.pallets import PalletDesign, add_pallet
from depot_sim.shot import Shot, shoot
from depot_sim.world import Part, Random, World, around, pose
from pallet_perception.forks import Forks

# Surfaces that only rest on each other do not count as touching.
_TOUCH = 0.001


@dataclass(eq=False)
class SitePallet:
    """`body` holds the pallet and its load, in the pallet's frame."""

    design: PalletDesign
    pose: Array
    body: World
    on_forks: Array | None = None
    stacked: list[SitePallet] = field(default_factory=list)
    """Those that stand on it."""

    def move_to(self, where: Array) -> None:
        for pallet in self.stacked:
            pallet.pose = where @ np.linalg.solve(self.pose, pallet.pose)
        self.pose = where


class Site:
    """A floor, and whatever is added to it. Pallets and forks are level."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.fixtures = World()
        self.pallets: list[SitePallet] = []
        floor = Part(0.4)
        floor.add(around(0, 30), around(0, 30), (-0.1, 0))
        self.fixtures.add(floor, pose())
        self._lifted_from = pose()

    def add_pallet(
        self, design: PalletDesign, where: Array, load: Part | None = None, worn: bool = False
    ) -> SitePallet:
        body = World()
        add_pallet(body, self._rng, design, pose(), worn=worn)
        if load is not None:
            body.add(load, pose(z=design.front.height))
        self.pallets.append(SitePallet(design, where, body))
        return self.pallets[-1]

    def parts(self) -> list[tuple[Array, Array]]:
        """As `World.parts`."""
        placed = [(p.pose @ at, solids) for p in self.pallets for at, solids in p.body.parts]
        return self.fixtures.parts + placed

    def photograph(self, design: TruckDesign, forks_pose: Array) -> Shot:
        world, tines = World(self.parts()), Part(0.3)
        for low, high in design.forks.tines:
            x, y, z = zip(low, high)
            tines.add(x, y, z)
        world.add(tines, forks_pose)
        camera_pose = forks_pose @ design.camera_on_forks
        return shoot(self._rng, world, design.camera, camera_pose, design.sensor)

    def move_forks(self, forks: Forks, forks_pose: Array) -> None:
        """Tines that rise against a deck lift it, until it lands where it stood or on the floor."""
        for pallet in self.pallets:
            x, y, z = moved(inverse(pallet.pose) @ forks_pose, (forks.length, 0, 0))[:3, 3]
            face = pallet.design.front
            is_inside = 0.3 < x < forks.length and abs(y) < face.width / 4
            if pallet.on_forks is None and is_inside and 0 < z - face.pocket_top < 0.02:
                self._lifted_from = pallet.pose
                pallet.on_forks = inverse(forks_pose) @ moved(
                    pallet.pose, (0, 0, z - face.pocket_top)
                )
            if pallet.on_forks is not None:
                where = forks_pose @ pallet.on_forks
                is_back = math.dist(where[:2, 3], self._lifted_from[:2, 3]) < 0.3
                is_above = pallet.pose[2, 3] >= self._lifted_from[2, 3]
                support = self._lifted_from[2, 3] if is_back and is_above else 0.0
                if where[2, 3] < support:
                    where[2, 3], pallet.on_forks = support, None
                pallet.move_to(where)

    def is_touched(self, forks: Forks, forks_pose: Array) -> bool:
        """Whether a tine is in anything solid, or the forks' heel is in a pallet."""
        half = (forks.spacing + forks.width) / 2
        heel = (-0.05, -half, -forks.thickness), (0, half, 0)
        bodies = [(pallet.pose, pallet.body.parts[0][1]) for pallet in self.pallets]
        to_forks = inverse(forks_pose)
        return any(
            _overlaps(np.array(box), to_forks @ where, solids)
            for boxes, parts in ((forks.tines, self.parts()), ([heel], bodies))
            for where, solids in parts
            for box in boxes
        )


def _overlaps(box: Array, to_box: Array, solids: Array) -> bool:
    """By separating axes, with every solid taken as its bounding box."""
    centres, halves = (
        (solids[:, 0:6:2] + solids[:, 1:6:2]) / 2,
        np.abs(np.diff(solids[:, :6])[:, ::2]) / 2,
    )
    own_half, turn = (box[1] - box[0]) / 2 - _TOUCH, to_box[:3, :3]
    apart = centres @ turn.T + to_box[:3, 3] - box.mean(0)
    along_own = np.abs(apart) < own_half + halves @ np.abs(turn).T
    along_theirs = np.abs(apart @ turn) < halves + own_half @ np.abs(turn)
    return bool((along_own & along_theirs).all(1).any())
