"""The belt's plane and direction, from pictures of a checkerboard that lies on it."""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.colour import as_grey
from depot_core.errors import CalibrationError
from depot_core.frame import ImageFrame
from depot_core.transforms import inverse, rigid_transform
from waybill_sorter.sorting.lens import Lens
from waybill_sorter.sorting.plane import BeltPlane
from waybill_sorter.sorting.view import DIRECTIONS

LEAST_TRAVEL = 0.05
"""Metres that the board must ride to give the direction."""
_SEARCH_SIDE = 1280
_MOST_MISFIT_PIXELS = 1.5
_MOST_UNEVENNESS = 0.01
_MOST_STRAY = 0.01
_CAMERA_HEIGHTS = (0.15, 5.0)


class Board(NamedTuple):
    """Counted in inner corners, where four squares meet. Lengths are metres."""

    columns: int
    rows: int
    square: float
    thickness: float = 0.0

    @property
    def corners(self) -> Array:
        grid = np.mgrid[: self.rows, : self.columns][::-1].reshape(2, -1).T
        return np.column_stack([(grid - grid.mean(0)) * self.square, np.zeros(len(grid))])


class BeltSurvey(NamedTuple):
    """The plane's origin is under the board's middle, where it was first seen."""

    plane: BeltPlane
    frames: int
    """How many showed the board."""
    travel: float
    """Metres that it rode. Under `LEAST_TRAVEL`, its edges gave the direction."""
    misfit: float
    """Pixels between its corners and where they should be: the root mean square."""


def survey_belt(
    frames: Sequence[ImageFrame], board: Board, direction: str | None = None
) -> BeltSurvey:
    """Frames are in order of time. `direction` is as the `belt_direction` setting."""
    found = [seen for seen in (_board_pose(frame, board) for frame in frames) if seen]
    if not found:
        raise CalibrationError(
            f"no frame shows the whole of a {board.columns}x{board.rows} board; count the inner "
            "corners, where four squares meet, and leave a white margin round it"
        )
    misfit = float(np.median([own for _, own in found]))
    if misfit > _MOST_MISFIT_PIXELS:
        raise CalibrationError(
            f"the board's corners are {misfit:.1f} pixels from a flat grid's; it is bent or "
            "printed out of square, or the camera's calibration is wrong"
        )
    poses = np.array([pose for pose, own in found if own <= _MOST_MISFIT_PIXELS])
    up = _normal(poses, board)
    centres = poses[:, :3, 3]
    travel = float(np.linalg.norm(centres[-1] - centres[0]))
    forward = _ridden(centres) if travel >= LEAST_TRAVEL else _edge(poses[0], direction)
    if direction and forward[:2] @ DIRECTIONS[direction] <= 0:
        raise CalibrationError(f"the board does not move {direction}; was the belt running back?")
    forward = forward - up * (forward @ up)
    forward /= np.linalg.norm(forward)
    origin = centres[0] + up * ((centres.mean(0) - centres[0]) @ up - board.thickness)
    axes = np.column_stack([forward, np.cross(up, forward), up])
    camera_pose = inverse(rigid_transform(axes, origin))
    if not _CAMERA_HEIGHTS[0] <= camera_pose[2, 3] <= _CAMERA_HEIGHTS[1]:
        raise CalibrationError(
            f"the camera would be {camera_pose[2, 3]:.2f} m above the belt; check the squares' size"
        )
    return BeltSurvey(BeltPlane(camera_pose, frames[0].frame_id), len(poses), travel, misfit)


def _board_pose(frame: ImageFrame, board: Board) -> tuple[Array, float] | None:
    """In the optical frame, with the misfit."""
    if frame.calibration is None:
        raise CalibrationError("the belt plane needs the camera's calibration; give --camera-info")
    pixels = _corners(frame.pixels, board)
    if pixels is None:
        return None
    lens = Lens(frame.calibration, *frame.pixels.shape[1::-1])
    _, turn, position = cv2.solvePnP(board.corners, lens.rays(pixels), np.eye(3), np.zeros(4))
    rotation = cv2.Rodrigues(turn)[0]
    placed = board.corners @ rotation.T + position.ravel()
    misses = lens.pixels(placed[:, :2] / placed[:, 2:]) - pixels
    return rigid_transform(rotation, position.ravel()), math.sqrt((misses**2).sum(1).mean())


def _corners(image: Array, board: Board) -> Array | None:
    grey = as_grey(image)
    shrink = math.ceil(max(grey.shape) / _SEARCH_SIDE)
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    is_found, rough = cv2.findChessboardCornersSB(small, (board.columns, board.rows))
    if not is_found:
        return None
    corners = ((rough.reshape(-1, 1, 2) + 0.5) * shrink - 0.5).astype(np.float32)
    reach = max(int(np.linalg.norm(corners[1] - corners[0]) / 4), 2)
    until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 1e-3)
    refined = cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), until)
    return np.asarray(refined, float).reshape(-1, 2)


def _normal(poses: Array, board: Board) -> Array:
    """Towards the camera, of the plane through the corners of all frames."""
    points = np.vstack([board.corners @ pose[:3, :3].T + pose[:3, 3] for pose in poses])
    middle = points.mean(0)
    normal: Array = np.linalg.svd(points - middle, full_matrices=False)[2][2]
    unevenness = np.abs((points - middle) @ normal).max()
    if unevenness > _MOST_UNEVENNESS:
        raise CalibrationError(
            f"the board is up to {unevenness * 1000:.0f} mm off one plane; it must lie flat on the "
            "belt in every frame"
        )
    return normal if normal @ middle < 0 else -normal


def _ridden(centres: Array) -> Array:
    offsets = centres - centres.mean(0)
    way: Array = np.linalg.svd(offsets, full_matrices=False)[2][0]
    if np.linalg.norm(offsets - np.outer(offsets @ way, way), axis=1).max() > _MOST_STRAY:
        raise CalibrationError("the board does not move in a straight line; let the belt carry it")
    return way if way @ (centres[-1] - centres[0]) > 0 else -way


def _edge(pose: Array, direction: str | None) -> Array:
    if direction is None:
        raise CalibrationError(
            f"the board moves less than {LEAST_TRAVEL * 100:.0f} cm; let the belt carry it, or lay "
            "it square to the belt and give --direction"
        )
    edges = np.vstack([pose[:3, :2].T, -pose[:3, :2].T])
    edge: Array = edges[(edges[:, :2] @ DIRECTIONS[direction]).argmax()]
    return edge
