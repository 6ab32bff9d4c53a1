"""What one frame shows in, before and on a pallet, whether or not its face was detected."""

from __future__ import annotations

from typing import Iterable

import numpy as np

from depot_core.arrays import Array
from depot_core.points import Box, probe, transformed
from depot_core.transforms import inverse
from pallet_perception.forks import Forks
from pallet_perception.pick.view import View
from pallet_perception.tracking.track import Track

# Boards and splinters stand this far into a pocket that a tine still enters.
_WALL_MARGIN, _FLOOR_MARGIN, _ROOF_MARGIN = 0.025, 0.03, 0.015
_MOUTH, _MOUTH_MARGIN = 0.08, 0.004
# From close by, all that shows of a pocket is a strip just over the tip.
_TIP_OUTLINE = 0.004
_ABOVE_THE_FLOOR = 0.05
# More air than this above a load, and what comes next is not standing on it.
LOAD_GAP = 0.05


class Surroundings:
    """A view, seen from one pallet."""

    def __init__(self, view: View, track: Track) -> None:
        self._view, self._track = view, track
        self._points = view.points_in(track.pose)

    def obstacles_in_pockets(self, depth: float) -> list[float | None]:
        """How deep the obstacle in the left and in the right pocket lies, if there is one."""
        _, across, upright, _, pitch, yaw = (2 * self._track.deviations()).tolist()
        wall, upright = _WALL_MARGIN + across + yaw * depth, upright + pitch * depth / 2
        found = []
        for pocket in self._track.shape.pockets(depth):
            (_, right, bottom), (_, left, top) = pocket
            low = -_MOUTH, right + wall, bottom + _FLOOR_MARGIN + upright
            inside = self._within(Box(low, (depth, left - wall, top - _ROOF_MARGIN - upright)))
            inside[inside] = self._is_seen_through_mouth(self._points[:, inside], pocket)
            solid = self._view.obstacle_among(inside, _TIP_OUTLINE)
            found.append(
                None if solid is None else max(float(np.median(self._points[0, solid])), 0)
            )
        return found

    def is_path_blocked(self, forks: Forks, reach: float) -> bool:
        """Whether anything stands between the tines or before them, within `reach` of the face."""
        half = (forks.spacing + forks.width) / 2
        lane = Box((-reach, -half, _ABOVE_THE_FLOOR), (-_MOUTH, half, self._track.shape.height))
        return self._view.obstacle_among(self._within(lane)) is not None

    def load_height(self, length: float) -> float | None:
        """From the deck up to the first gap. If that is out of view, the most ever seen."""
        view, track, shape = self._view, self._track, self._track.shape
        half = shape.half_width - _WALL_MARGIN
        column = Box((-_MOUTH, -half, shape.height), (length - _MOUTH, half, np.inf))
        heights = np.sort(self._points[2][column.holds(self._points) & view.grid.on_surface])
        heights = np.concatenate([[shape.height], heights, [np.inf]])
        to_optical = inverse(view.camera) @ track.pose
        gap = LOAD_GAP + 1.5 * view.grid.cell_angle * float(np.linalg.norm(to_optical[:3, 3]))
        top = float(heights[np.argmax(np.diff(heights) > gap)])
        # Noise alone lifts an empty deck's points this far.
        height = top - shape.height if top - shape.height > _ROOF_MARGIN else 0.0
        ends = transformed(to_optical, np.array([(0, 0, shape.height), (0, 0, top + 2 * gap)]).T)
        if probe(view.frame, ends).in_view.all():
            return height
        return max(height, track.load_height or 0.0) or track.load_height

    def _within(self, box: Box) -> Array:
        return np.asarray(box.holds(self._points) & self._view.grid.returned)

    def _is_seen_through_mouth(self, points: Array, pocket: Box) -> Array:
        """A ray that grazes the mouth, or comes between the deck's boards, ends in thin air."""
        eye = (inverse(self._track.pose) @ self._view.camera)[:3, 3:]
        crossings = eye + (points - eye) * (-eye[0] / (points[0] - eye[0]))
        pixel = float(np.linalg.norm(eye)) / self._view.frame.camera.fy
        mouth = Box((-1, *pocket.low[1:]), (1, *pocket.high[1:])).grown(
            -0.7 * pixel - _MOUTH_MARGIN
        )
        return np.asarray(mouth.holds(crossings) | (points[0] < _WALL_MARGIN))


def stacked_on(track: Track, others: Iterable[Track]) -> list[Track]:
    """Those that rest on this pallet or its load, lowest first. A rack's next level does not."""
    to_own, half = inverse(track.pose), track.shape.half_width
    places = [((to_own @ other.pose)[:3, 3].tolist(), other) for other in others]
    top, stack = track.shape.height + (track.load_height or 0.0), []
    for (x, y, z), other in sorted(places, key=lambda place: place[0][2]):
        is_above = abs(x) < half and abs(y) < half and z > track.shape.height / 2
        if is_above and z < top + LOAD_GAP and other.sightings > 1:
            stack.append(other)
            top = max(top, z + other.shape.height)
    return stack
