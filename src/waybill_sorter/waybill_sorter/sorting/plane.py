"""The belt's plane and direction before a camera: the file of `depot calibrate waybill`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.errors import CalibrationError
from depot_core.mount import Mount, read_mount, write_mount
from depot_core.transforms import inverse

BELT_FRAME = "belt"
"""It lies on the belt, with +x the way parcels go and +z up."""
_LOWEST_CAMERA = 0.1
# Rays near the horizon are cut off at about ten times the camera's height.
_LEAST_DESCENT = 0.1


@dataclass(frozen=True, eq=False)
class BeltPlane:
    """Construction raises CalibrationError unless the camera looks down at it."""

    camera_pose: Array
    """4x4: takes points from the optical frame to the belt's."""
    camera_frame: str = "camera"

    def __post_init__(self) -> None:
        if self.camera_pose[2, 3] < _LOWEST_CAMERA or self.camera_pose[2, 2] > -0.3:
            raise CalibrationError("the camera must be above the belt, and look down at it")

    @property
    def to_optical(self) -> Array:
        return inverse(self.camera_pose)

    @property
    def foot(self) -> Array:
        """The point under the camera, where a parcel's height does not shift it."""
        return self.camera_pose[:2, 3]

    def hits(self, rays: Array) -> Array:
        """Where rays (n, 2) meet the belt: (n, 2) in its frame."""
        ways = np.column_stack([rays, np.ones(len(rays))]) @ self.camera_pose[:3, :3].T
        descent = np.maximum(-ways[:, 2], _LEAST_DESCENT * np.linalg.norm(ways, axis=1))
        points: Array = self.foot + ways[:, :2] * (self.camera_pose[2, 3] / descent)[:, None]
        return points

    def in_space(self, points: Array) -> Array:
        """Points (n, 2) on the belt as (n, 3) in the optical frame."""
        to_optical = self.to_optical
        placed: Array = points @ to_optical[:3, :2].T + to_optical[:3, 3]
        return placed


def read_plane(path: str | Path) -> BeltPlane:
    """Errors name the file."""
    mount = read_mount(path)
    try:
        if mount.parent_frame != BELT_FRAME:
            raise CalibrationError(f"it places a camera on '{mount.parent_frame}', not over a belt")
        return BeltPlane(mount.pose, mount.camera_frame)
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error}") from None


def write_plane(path: str | Path, plane: BeltPlane, remarks: Sequence[str] = ()) -> None:
    write_mount(path, Mount(BELT_FRAME, plane.camera_frame, plane.camera_pose), remarks)
