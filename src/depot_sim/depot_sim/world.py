"""Scenes as lists of solids, in a world whose z is up and whose floor is z = 0."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Tuple

import numpy as np

from depot_core.arrays import Array

BOX, CYLINDER, ELLIPSOID = 0, 1, 2
Span = Tuple[float, float]
Random = np.random.Generator


def pose(
    x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, pitch: float = 0, roll: float = 0
) -> Array:
    """A 4x4 transform. Angles are radians, and positive pitch tips +x down."""
    cy, sy = math.cos(yaw), math.sin(yaw)
    cp, sp = math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
            [-sp, cp * sr, cp * cr, z],
            [0, 0, 0, 1],
        ]
    )


BODY_FROM_OPTICAL = pose(yaw=-math.pi / 2, roll=-math.pi / 2)


def around(centre: float, size: float) -> Span:
    """The span of a given size about a centre."""
    return centre - size / 2, centre + size / 2


@dataclass
class Part:
    """Solids that are aligned with one frame of their own."""

    albedo: float = 0.5
    solids: list[tuple[float, ...]] = field(default_factory=list)

    def add(self, x: Span, y: Span, z: Span, shape: int = BOX, opacity: float = 1.0) -> None:
        """Add the solid that fills these spans. Cylinders stand along z."""
        self.solids.append((*x, *y, *z, shape, self.albedo, opacity))


@dataclass(frozen=True)
class FaceLayout:
    """The sizes in metres of a symmetric entry face: block, pocket, block, pocket, block."""

    width: float
    height: float
    outer_block: float
    centre_block: float
    pocket_bottom: float
    pocket_top: float

    @property
    def pocket_width(self) -> float:
        """The width of each pocket."""
        return (self.width - self.centre_block) / 2 - self.outer_block

    @property
    def block_spans(self) -> list[Span]:
        """Where the three blocks lie across the face, in rising y."""
        end = self.width / 2
        inner = end - self.outer_block
        return [(-end, -inner), around(0, self.centre_block), (inner, end)]


@dataclass(frozen=True)
class PlacedFace:
    """An entry face in the world."""

    pose: Array
    layout: FaceLayout
    pallet: int
    """Faces of the same pallet share this number."""
    blocked: tuple[bool, bool]
    """Whether something was put in the left and the right pocket."""


@dataclass
class World:
    """Everything that a camera can see, and the truth about the pallets among it."""

    parts: list[tuple[Array, Array]] = field(default_factory=list)
    faces: list[PlacedFace] = field(default_factory=list)

    def add(self, part: Part, where: Array) -> None:
        """Put a part into the world at a 4x4 pose."""
        if part.solids:
            self.parts.append((where, np.array(part.solids, dtype=np.float64)))
