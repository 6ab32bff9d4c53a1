"""The flat ground on which labels are followed: the belt plane, or else the picture itself."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
from transforms3d.euler import euler2mat

from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.transforms import rigid_transform
from waybill_sorter.result import Label
from waybill_sorter.sorting.decision import Motion
from waybill_sorter.sorting.lens import Lens
from waybill_sorter.sorting.plane import BeltPlane

NOMINAL_VIEW = 0.7
"""With no belt plane, the picture's longer side is taken for this many metres."""
DIRECTIONS = {"right": (1.0, 0.0), "left": (-1.0, 0.0), "down": (0.0, 1.0), "up": (0.0, -1.0)}
_EDGE_SHARE = 0.004


class Sighting(NamedTuple):
    """A label on the ground."""

    label: Label
    point: Array
    corners: Array
    angle: float
    size: float
    """The side of a square of its area."""
    is_whole: bool
    """False at the picture's edge, where its box says little of its middle or angle."""


class View:
    """Without both a calibration and a plane, `plane` is None."""

    def __init__(
        self, size: tuple[int, int], calibration: Calibration | None, plane: BeltPlane | None
    ) -> None:
        self.size = size
        self.plane = plane if calibration else None
        self._lens = Lens(calibration, *size) if calibration and plane else None
        self._last_pixel = np.array(size, float) - 1
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * self._last_pixel
        sides = [np.linspace(a, b, 8, endpoint=False) for a, b in zip(corners, corners[1:])]
        self._outline = self.ground(np.vstack(sides))
        self.centre = self.ground(self._last_pixel[None] / 2)[0]
        self.foot = self.plane.foot if self.plane else self.centre

    def direction(self, name: str) -> Array | None:
        """The belt's, if the plane or the `belt_direction` setting gives it."""
        way = DIRECTIONS.get("right" if self.plane else name)
        return None if way is None else np.array(way)

    def ground(self, pixels: Array) -> Array:
        if self.plane and self._lens:
            return self.plane.hits(self._lens.rays(pixels))
        points: Array = (pixels - self._last_pixel / 2) * (NOMINAL_VIEW / max(self.size))
        return points

    def pixels(self, points: Array) -> Array:
        if self.plane and self._lens:
            placed = self.plane.in_space(points)
            return self._lens.pixels(placed[:, :2] / np.maximum(placed[:, 2:], 1e-3))
        pixels: Array = points * (max(self.size) / NOMINAL_VIEW) + self._last_pixel / 2
        return pixels

    def sighting(self, label: Label) -> Sighting:
        pixels, margin = label.box.corners, _EDGE_SHARE * max(self.size)
        is_whole = bool(((pixels > margin) & (pixels < self._last_pixel - margin)).all())
        on_ground = self.ground(np.vstack([pixels, label.box.centre]))
        corners = on_ground[:4]
        along = corners[1] - corners[0] + corners[2] - corners[3]
        size = math.sqrt(max(cv2.contourArea(corners.astype(np.float32)), 1e-6))
        return Sighting(label, on_ground[4], corners, math.atan2(*along[::-1]), size, is_whole)

    def depth_inside(self, point: Array) -> float:
        """How far it is from the view's edge. Negative outside."""
        outline = self._outline.astype(np.float32)
        return float(cv2.pointPolygonTest(outline, (float(point[0]), float(point[1])), True))

    def ends(self, direction: Array) -> tuple[float, float]:
        """Where the line through the view's centre enters and leaves it, measured that way."""
        along = self._outline @ direction
        aside = (self._outline - self.centre) @ across(direction)
        next_along, next_aside = np.roll(along, -1), np.roll(aside, -1)
        crosses = (aside > 0) != (next_aside > 0)
        share = aside[crosses] / (aside - next_aside)[crosses]
        met = along[crosses] + share * (next_along - along)[crosses]
        return float(met.min()), float(met.max())

    def crossing(self, direction: Array, along: float) -> Array:
        """The ends of a line across the belt, as wide as the view."""
        sides = np.array(self.ends(across(direction)))
        ends: Array = along * direction + np.outer(sides, across(direction))
        return ends

    def motion(self, point: Array, angle: float, speed: float) -> Motion | None:
        if self.plane is None:
            return None
        to_optical = self.plane.to_optical
        pose = to_optical @ rigid_transform(euler2mat(0, 0, angle), (*point, 0))
        return Motion(pose, to_optical[:3, 0] * speed)


def across(direction: Array) -> Array:
    return np.array([-direction[1], direction[0]])
