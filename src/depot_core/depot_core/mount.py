"""Where a camera sits on one robot: the file that `depot calibrate` writes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np
import yaml

from depot_core.arrays import Array
from depot_core.errors import CalibrationError
from depot_core.files import read_yaml, write_atomically
from depot_core.settings import check_entries
from depot_core.transforms import matrix_from_quaternion, quaternion_from_matrix, rigid_transform

FORMAT_VERSION = 1

_KEYS = ("format_version", "parent_frame", "camera_frame", "position", "orientation")
# Anything farther from its parent frame was typed in millimetres or centimetres.
_FARTHEST = 20.0


@dataclass(frozen=True)
class Mount:
    """One static transform. Construction raises CalibrationError for frames that TF refuses."""

    parent_frame: str
    camera_frame: str
    """The topmost of the camera's own frames, since TF gives a frame only one parent."""
    pose: Array
    """4x4: takes points from the camera's frame to the parent's."""

    def __post_init__(self) -> None:
        for key in ("parent_frame", "camera_frame"):
            name = getattr(self, key)
            if not isinstance(name, str) or not re.fullmatch(r"[^/\s]\S*", name):
                raise CalibrationError(
                    f"{key} must be a TF frame's name, with no space or leading slash, not {name!r}"
                )
        if self.parent_frame == self.camera_frame:
            raise CalibrationError(f"'{self.camera_frame}' cannot be its own parent")


def read_mount(path: str | Path) -> Mount:
    """The mount in a file. Errors name the file."""
    content = read_yaml(path, CalibrationError)
    try:
        return _parsed(content)
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error}") from None


def write_mount(path: str | Path, mount: Mount, remarks: Sequence[str] = ()) -> None:
    """Write the whole file or nothing. The remarks become comments at its top."""
    values = (
        FORMAT_VERSION,
        mount.parent_frame,
        mount.camera_frame,
        _rounded(mount.pose[:3, 3], 5),
        _rounded(quaternion_from_matrix(mount.pose), 7),
    )
    lines = [
        *"\n".join(remarks).splitlines(),
        "position is x, y, z in metres; orientation is xyzw.",
    ]
    text = "".join(f"# {line}\n" for line in lines)
    text += yaml.safe_dump(dict(zip(_KEYS, values)), sort_keys=False, default_flow_style=None)
    write_atomically(path, text.encode("utf-8"))


def _parsed(content: object) -> Mount:
    if not isinstance(content, dict) or "format_version" not in content:
        raise CalibrationError("it has no format_version, so `depot calibrate` did not write it")
    if str(content["format_version"]) != str(FORMAT_VERSION):
        raise CalibrationError(
            f"it has format {content['format_version']!r}, and this release of Depot Vision "
            f"reads format {FORMAT_VERSION}"
        )
    check_entries(content, _KEYS, _KEYS, CalibrationError)
    position, orientation = _numbers(content, "position", 3), _numbers(content, "orientation", 4)
    if np.abs(position).max() > _FARTHEST:
        raise CalibrationError(f"position must be in metres, not {position.tolist()}")
    if np.abs(orientation).max() > 1.01 or abs(np.linalg.norm(orientation) - 1) > 0.01:
        raise CalibrationError(
            f"orientation must be a unit quaternion (x, y, z, w), not {orientation.tolist()}"
        )
    pose = rigid_transform(matrix_from_quaternion(orientation), position)
    return Mount(content["parent_frame"], content["camera_frame"], pose)


def _numbers(content: dict[str, Any], key: str, count: int) -> Array:
    refusal = CalibrationError(f"{key} must be a list of {count} numbers, not {content[key]!r}")
    try:
        # Through text, since PyYAML takes 1e-3 for a word and `true` for a number.
        values = np.array(content[key], str).astype(float)
    except (TypeError, ValueError):
        raise refusal from None
    if values.shape != (count,) or not np.isfinite(values).all():
        raise refusal
    return values


def _rounded(values: Array, digits: int) -> list[float]:
    # Adding zero turns -0.0 into 0.0.
    return [round(value, digits) + 0.0 for value in values.tolist()]
