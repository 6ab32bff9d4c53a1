"""Which two frames a camera's calibration joins, and the transform between them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from transforms3d.euler import euler2mat

from depot_core.arrays import Array
from depot_core.errors import CalibrationError
from depot_core.evidence.transform_log import TransformLog
from depot_core.mount import Mount
from depot_core.transforms import TransformError, heading, inverse, moved, rigid_transform

# A driver's own frames lie within the camera's housing.
_HOUSING = 0.1
_MOST_MAST_TILT = 0.3


@dataclass(frozen=True)
class Truck:
    """The frames of a truck, and what TF holds. For files, that is nothing."""

    base_frame: str
    fork_frame: str
    transforms: TransformLog

    def heel_from_carriage(self, fork_height: float) -> Array:
        """The floor under the forks' heel, in the fork frame."""
        forks = self._forks_in_base()
        tilt = 0.0 if forks is None else math.degrees(math.acos(min(forks[2, 2], 1)))
        if tilt > _MOST_MAST_TILT:
            raise CalibrationError(f"TF has the forks tilted by {tilt:.1f} degrees; level them")
        return moved(np.eye(4), (0, 0, -fork_height))

    def heel_from_chassis(self, heel_x: float | None, is_behind: bool, base_height: float) -> Array:
        """The same in the base frame: from TF, unless `heel_x` is given."""
        if heel_x is not None:
            x, y, yaw = heel_x, 0.0, math.pi * is_behind
        elif (forks := self._forks_in_base()) is not None:
            x, y, yaw = forks[0, 3], forks[1, 3], heading(forks)
        else:
            raise CalibrationError(
                f"TF does not say where '{self.fork_frame}' is in '{self.base_frame}'; "
                "give --heel-x, and --forks-behind if they are"
            )
        return rigid_transform(euler2mat(0, 0, yaw), (x, y, -base_height))

    def mount(self, parent: str, source: str, pose: Array, camera_frame: str | None) -> Mount:
        """`pose` is that of `source`, the frames' own frame, in the parent."""
        camera_frame = camera_frame or self._top_of_camera(source)
        if camera_frame in self._own_frames():
            raise CalibrationError(
                f"'{camera_frame}' is a frame of the truck, not of its camera; the camera's frames "
                "must be stamped with a frame of their own"
            )
        if camera_frame not in self.transforms.lineage(source):
            raise CalibrationError(
                f"the camera's frames are in '{source}', which does not hang from "
                f"'{camera_frame}' in TF"
            )
        to_top = self.transforms.tree.lookup(camera_frame, source, None)
        return Mount(parent, camera_frame, pose @ inverse(to_top))

    def _top_of_camera(self, source: str) -> str:
        log, top = self.transforms, source
        for frame in log.lineage(source)[1:]:
            if top not in log.static_poses or frame in self._own_frames():
                break
            if len(log.parents[top]) > 1:
                raise CalibrationError(f"'{top}' has two parents in TF; run `depot doctor`")
            if np.linalg.norm(log.tree.lookup(frame, source, None)[:3, 3]) > _HOUSING:
                break
            top = frame
        return top

    def _own_frames(self) -> list[str]:
        return self.transforms.lineage(self.base_frame) + self.transforms.lineage(self.fork_frame)

    def _forks_in_base(self) -> Array | None:
        try:
            return self.transforms.tree.lookup(self.base_frame, self.fork_frame, None)
        except TransformError:
            return None
