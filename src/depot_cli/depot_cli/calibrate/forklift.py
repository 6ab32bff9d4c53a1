"""`depot calibrate pallet`: from still frames and the user's measurements to the file."""

from __future__ import annotations

import math
import re
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from transforms3d.euler import mat2euler

from depot_cli.calibrate.still_frames import StillFrames
from depot_cli.output import report_progress, report_warning
from depot_core.arrays import Array
from depot_core.cloud import OPTICAL_TO_X_FORWARD
from depot_core.errors import CalibrationError, SettingsError
from depot_core.mount import write_mount
from depot_core.transforms import moved
from pallet_perception.mounting import Truck
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.survey import Survey, survey

_DOCKING_YAW, _DOCKING_OFFSET = 0.25, 0.005
# Metres along the forks at which a camera can be: behind the heel, and past the tips.
_BEHIND_HEEL, _PAST_TIPS = 3.0, 0.1


class Measurements(NamedTuple):
    """What a square pallet cannot tell, in metres."""

    gap: float
    fork_height: float | None
    """Given for a camera on the carriage, and for no other."""
    heel_x: float | None
    forks_behind: bool
    base_height: float


class Job:
    """Construction raises SettingsError if the forks are not described."""

    def __init__(self, pipeline: PalletPipeline, base_frame: str, measured: Measurements) -> None:
        if not all(math.isfinite(value or 0) for value in measured):
            raise SettingsError("the measured distances must be numbers of metres")
        if pipeline.settings.forks is None:
            raise SettingsError(
                "the forks are not described; give --config with fork_frame, fork_length, "
                "fork_width, fork_thickness and fork_spacing"
            )
        self._forks = pipeline.settings.forks
        self._pipeline, self._base_frame, self._measured = pipeline, base_frame, measured

    def run(self, still: StillFrames, camera_frame: str | None, output: Path) -> None:
        truck = Truck(self._base_frame, self._pipeline.settings.fork_frame, still.transforms)
        parent, heel = self._heel(truck)
        found = survey(still.frames, self._pipeline, self._forks, self._measured.gap)
        reach = self._forks.length + self._measured.gap
        along = found.pose[0, 3] + reach
        if not -_BEHIND_HEEL < along < self._forks.length + _PAST_TIPS:
            raise CalibrationError(
                f"the pallet is {-found.pose[0, 3]:.2f} m from the camera, which would put the "
                f"camera {along:+.2f} m from the heel; check --gap, fork_length and depth_unit"
            )
        pose = moved(heel, (reach, 0, 0)) @ found.pose
        if (axes := still.frames[0].optical_to_source) is not None:
            pose[:3, :3] = pose[:3, :3] @ axes.T
        mount = truck.mount(parent, still.frame_id, pose, camera_frame)
        lines = [
            f"Measured on {time.strftime('%Y-%m-%d')} from {still.source}:",
            f"{found.frames_used} frames, with {found.floor_area:.1f} m2 of floor.",
            *_table(found, along),
        ]
        write_mount(output, mount, lines)
        typer.echo("\n".join(lines))
        report_progress(f"Wrote {mount.parent_frame} -> {mount.camera_frame} to {output}")
        _warn_of_doubts(found)
        if axes is None and re.fullmatch(r"(?!.*optical).*_link", still.frame_id):
            report_warning(
                f"'{still.frame_id}' is named like a body frame, but the frames are in it, so it "
                "gets optical axes: z forward, x right, y down"
            )
        for old in still.transforms.parents.get(mount.camera_frame, ()):
            report_warning(
                f"'{mount.camera_frame}' already hangs from '{old}' in TF; unless that is this "
                "file's old version, stop its publisher before you use this one"
            )

    def _heel(self, truck: Truck) -> tuple[str, Array]:
        """The parent frame, and the floor under the forks' heel in it."""
        _, fork_height, heel_x, is_behind, base_height = self._measured
        if fork_height is not None:
            return truck.fork_frame, truck.heel_from_carriage(fork_height)
        return truck.base_frame, truck.heel_from_chassis(heel_x, is_behind, base_height)


def _table(found: Survey, along: float) -> list[str]:
    position = 1000 * np.array([along, *found.pose[1:3, 3]])
    angles = np.degrees(mat2euler(found.pose[:3, :3] @ OPTICAL_TO_X_FORWARD.T))
    lengths = zip(("ahead of the heel", "left of the forks' line", "above the floor"), position)
    turns = zip(("roll, right side down", "pitch, down", "yaw, left"), angles)
    margins = 2 * found.deviations
    return [
        "The camera, +/- two standard deviations, if the pallet was square and centred:",
        *(
            f"  {name:24}{value:9.1f} +/- {1000 * margin:.1f} mm"
            for (name, value), margin in zip(lengths, margins[:3])
        ),
        *(
            f"  {name:24}{value:9.2f} +/- {max(math.degrees(margin), 0.01):.2f} degrees"
            for (name, value), margin in zip(turns, margins[3:])
        ),
    ]


def _warn_of_doubts(found: Survey) -> None:
    _, across, _, _, _, yaw = 2 * found.deviations
    if across > _DOCKING_OFFSET or math.degrees(yaw) > _DOCKING_YAW:
        report_warning(
            f"this is less sure than the {1000 * _DOCKING_OFFSET:g} mm and {_DOCKING_YAW} degrees "
            "that docking allows; try a nearer pallet with wide blocks, on a matt floor"
        )
