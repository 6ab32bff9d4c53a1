"""The files that a command was asked to read, their calibrations and their pictures' names."""

from __future__ import annotations

import itertools
import os
import re
from pathlib import Path
from typing import Any, Iterator, Protocol, Sequence

from depot_core import picture_files
from depot_core.calibration import Calibration
from depot_core.depth_files import DEPTH_SUFFIXES
from depot_core.depth_input import frame_from_file
from depot_core.errors import CalibrationError, FrameError
from depot_core.frame import DepthFrame, ImageFrame
from depot_core.settings import DepthSettings

CALIBRATION_NAME = "camera.yaml"
PICTURE_ENDING = ".result.png"
"""Keeps a picture from replacing an input, and from being read as one."""


def files_in(path: Path, suffixes: Sequence[str]) -> list[Path]:
    """The path itself, or a folder's files of these types at any depth, with 2 before 10."""
    if not path.is_dir():
        return [path]
    files = []
    for parent, folders, names in os.walk(path, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [
            Path(parent, name)
            for name in names
            if name.lower().endswith(tuple(suffixes))
            and not name.startswith(".")
            and not name.endswith(PICTURE_ENDING)
        ]
    if not files:
        raise FrameError(f"{path}: the folder has no {', '.join(suffixes)} files")
    return sorted(files, key=_natural_order)


def picture_paths(sources: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """A picture's path for each source. Folders are mirrored, and no two are alike."""
    absolute = [Path(os.path.normpath(source.absolute())) for source in sources]
    root = Path(os.path.commonpath([path.parent for path in absolute])) if sources else folder
    # Compared without case, as some file systems do.
    taken: set[str] = set()
    pictures = {}
    for source, path in dict(zip(sources, absolute)).items():
        mirrored = folder / path.relative_to(root)
        endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        names = (
            mirrored.with_name(f"{mirrored.stem}{ending}{PICTURE_ENDING}") for ending in endings
        )
        pictures[source] = next(name for name in names if str(name).lower() not in taken)
        taken.add(str(pictures[source]).lower())
    return pictures


def frame_picture_path(folder: Path, number: int) -> Path:
    """For one frame of a bag or a video."""
    return folder / f"{number:06}{PICTURE_ENDING}"


class Reader(Protocol):
    """A detector's kind of file."""

    @property
    def suffixes(self) -> Sequence[str]:
        """Of the files that a folder stands for."""

    def frames(self, path: Path) -> Iterator[tuple[int | None, Any]]:
        """Each with its number, if the file is a video. Errors begin with the path."""


class PictureReader:
    """Reads pictures and videos, which need no calibration."""

    suffixes = picture_files.PICTURE_SUFFIXES + picture_files.VIDEO_SUFFIXES

    def __init__(self, camera_info: Path | None) -> None:
        self._given = Calibration.from_yaml(camera_info) if camera_info else None

    def frames(self, path: Path) -> Iterator[tuple[int | None, ImageFrame]]:
        if path.suffix.lower() in picture_files.VIDEO_SUFFIXES:
            yield from enumerate(picture_files.frames_from_video(path, self._given))
        else:
            yield None, picture_files.frame_from_picture(path, self._given)


class DepthReader:
    """Reads depth files with the given calibration, or else with the one beside each."""

    suffixes = DEPTH_SUFFIXES

    def __init__(self, settings: DepthSettings, camera_info: Path | None) -> None:
        self._settings = settings
        self._given = Calibration.from_yaml(camera_info) if camera_info else None
        self._by_folder: dict[Path, Calibration] = {}

    def frames(self, path: Path) -> Iterator[tuple[None, DepthFrame]]:
        yield None, self.read(path)

    def read(self, path: Path) -> DepthFrame:
        """The file's frame. Errors begin with the path."""
        try:
            calibration = self._given or self._calibration_in(path.parent)
        except CalibrationError as cause:
            return self._read_uncalibrated(path, cause)
        return frame_from_file(path, calibration, self._settings)

    def _calibration_in(self, folder: Path) -> Calibration:
        if folder not in self._by_folder:
            self._by_folder[folder] = Calibration.from_yaml(folder / CALIBRATION_NAME)
        return self._by_folder[folder]

    def _read_uncalibrated(self, path: Path, cause: CalibrationError) -> DepthFrame:
        """Clouds need no calibration, so its absence only counts for images."""
        try:
            return frame_from_file(path, None, self._settings)
        except CalibrationError:
            raise CalibrationError(
                f"{path}: a depth image needs --camera-info or a valid {CALIBRATION_NAME} "
                f"beside it ({cause})"
            ) from cause


def _refuse_folder(error: OSError) -> None:
    raise FrameError(f"{error.filename}: cannot read the folder: {error.strerror}") from error


def _natural_order(path: Path) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits.group().zfill(24), part) for part in path.parts]
