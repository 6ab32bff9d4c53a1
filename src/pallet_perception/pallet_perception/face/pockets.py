"""Whether each pocket is clear, blocked or not seen."""

from __future__ import annotations

import numpy as np

from depot_core.arrays import Array
from pallet_perception.face.algebra import middle
from pallet_perception.face.layout import (
    CENTRE_HALF,
    PITCH,
    POCKET_BOTTOM,
    POCKET_END,
    POCKET_TOP,
    SAG,
    YAW,
)
from pallet_perception.face.pose import Pose
from pallet_perception.face.sampling import NO_RETURN, Pixels, cross
from pallet_perception.face.surface import Surface
from pallet_perception.result import Pocket

# What lies further out hides a pocket without being in it, as the truck's own tines do.
_MOUTH = -0.12
# Bottom boards and splinters stand this far into a pocket that a tine still enters.
_WALL_MARGIN, _FLOOR_MARGIN = 0.015, 0.025
# A point further than this from its neighbours is a mixed pixel, not a surface.
_SURFACE_STEP = 0.03
_LEAST_OBSTACLE_AREA = 0.0003
_WIDEST_UNSEEN = 0.04


def inspect_pockets(
    pixels: Pixels,
    pose: Pose,
    pixel: tuple[float, float],
    surface: Surface,
    length: float,
    enough: float,
) -> tuple[Pocket, Pocket]:
    """The left and right pocket of a pallet `length` long. Clear takes `enough` free depth."""
    v = pose.values.tolist()
    rays = cross(pixels, pose.plane)
    behind = rays.behind
    half_width = (v[POCKET_END] - v[CENTRE_HALF]) / 2
    middle_y = v[CENTRE_HALF] + half_width
    bottom = max(v[POCKET_BOTTOM], 0)
    middle_z, half_height = (v[POCKET_TOP] + bottom) / 2, (v[POCKET_TOP] - bottom) / 2
    side = np.sign(rays.y)
    y, z = rays.y - side * middle_y, rays.z - middle_z
    through = np.abs(y) < half_width - 0.7 * pixel[0] - 0.006
    through &= np.abs(z) < max(half_height - 0.7 * pixel[1] - 0.004, 0.5 * pixel[1])

    # The tunnel that must be empty narrows with depth, by what is unsure of its direction.
    deep = np.abs(behind)
    pitch, yaw = (1.5 * float(pose.covariance[axis, axis]) ** 0.5 for axis in (PITCH, YAW))
    end_y, end_z = y + behind * rays.slope_y, z + behind * rays.slope_z
    # Inside a pocket, a distorting camera reads the walls too near, and so too far in.
    yaw += 10 * surface.distortion
    slack = surface.noise + 0.1 * abs(v[SAG])
    rise = (_FLOOR_MARGIN - _WALL_MARGIN) / 2
    headroom = half_height - _WALL_MARGIN - rise - 0.3 * slack
    off_walls = np.abs(end_y) + deep * yaw < half_width - _WALL_MARGIN - slack - 0.5 * pixel[0]
    inside = through & off_walls & (behind > _MOUTH) & (behind < length - 0.03)
    inside &= np.abs(end_z - rise) + deep * pitch < headroom
    obstacle = _on_surfaces(inside, behind, _SURFACE_STEP + 2 * surface.noise)

    # No return is no proof of free space: black plastic returns nothing either.
    seen = through & (behind < NO_RETURN) & (behind > _MOUTH)
    # A ray shows free space until it ends, or until it leaves the tunnel by its floor or roof.
    leaves = (headroom - (z - rise) * np.sign(rays.slope_z)) / (np.abs(rays.slope_z) + 1e-3)
    free = _column_max(np.where(off_walls, np.minimum(behind, leaves), leaves) * seen)
    returned = _column_max(seen)
    distance, shift_y, _ = pose.plane.origin.dot(pose.plane.rotation).tolist()

    def judge(sign: int) -> Pocket:
        mine = through & (side == sign)
        columns = _column_max(mine)
        count, hits = np.count_nonzero(mine), behind[mine & obstacle]
        clear, depth = None, 0.0
        if (
            len(hits) >= 3
            and len(hits) / count * 4 * half_width * half_height > _LEAST_OBSTACLE_AREA
        ):
            clear, depth = False, max(middle(hits), 0)
        elif np.count_nonzero(columns & returned) >= 3:
            # Seen from the side, a block shades the pocket's middle from this depth on.
            shaded = half_width * distance / max(abs(sign * middle_y + shift_y), 1e-3)
            reached = np.sort(free[columns & returned])
            depth = max(min(float(reached[1 + len(reached) // 25]), shaded, length), 0)
            unseen = _widest_gap(returned[columns]) * 2 * half_width
            clear = True if len(hits) < 2 and depth >= enough and unseen < _WIDEST_UNSEEN else None
        return Pocket(sign * middle_y, middle_z, 2 * half_width, 2 * half_height, clear, depth)

    return judge(1), judge(-1)


def _on_surfaces(candidates: Array, behind: Array, step: float) -> Array:
    """The candidates that continue a surface both across and up."""
    found = np.zeros(candidates.shape, bool)
    found[1:-1, 1:-1] = candidates[1:-1, 1:-1]
    at, column = found.ravel().nonzero()[0], behind.shape[1]
    if len(at):
        neighbours = behind.take(at + np.array([[-column], [column], [-1], [1]]))
        left, right, above, below = np.abs(neighbours - behind.take(at)) < step
        found.put(at, left & right & (above | below))
    return found


def _column_max(values: Array) -> Array:
    """NumPy reduces a short last axis so slowly that a turned copy is quicker."""
    return np.asarray(np.maximum.reduce(values.T.copy()))


def _widest_gap(seen: Array) -> float:
    """The longest run of columns that returned nothing, as a share of all."""
    runs = seen.tobytes().split(b"\x01")
    return max(map(len, runs)) / len(seen)
