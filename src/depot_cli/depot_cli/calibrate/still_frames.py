"""The frames of a camera that stands still: from files, a bag or the live system."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple, Sequence, TypeVar

from depot_cli.evidence import gather
from depot_cli.output import report_warning
from depot_cli.sources import CALIBRATION_NAME, DepthReader, files_in
from depot_core.bags.discovery import CameraTopics
from depot_core.bags.inputs import DEPTH, PICTURES, BagInput
from depot_core.bags.reader import decode
from depot_core.calibration import Calibration
from depot_core.depth_files import DEPTH_SUFFIXES
from depot_core.errors import CalibrationError, FrameError
from depot_core.evidence.digest import FRAME_TYPES, Evidence, Scope
from depot_core.evidence.transform_log import TransformLog
from depot_core.frame import DepthFrame, ImageFrame
from depot_core.image_input import frame_from_image
from depot_core.node_settings import NodeSettings
from depot_core.picture_files import PICTURE_SUFFIXES, frame_from_picture
from depot_core.placed_depth import placed_depth
from depot_core.placement import place
from depot_core.settings import DepthSettings

MOST_FRAMES = 32
_BAG_SUFFIXES = {".mcap", ".db3", ".bag", ".zstd"}
_NO_FRAME = "files name no frame; give the driver's with --camera-frame"
_Frame = TypeVar("_Frame", DepthFrame, ImageFrame)


class StillFrames(NamedTuple):
    """Frames in order of time. Whatever TF says of the camera's tilt is not in them."""

    source: str
    frames: list[DepthFrame]
    frame_id: str
    transforms: TransformLog


def read(
    paths: Sequence[Path],
    scope: Scope,
    settings: DepthSettings,
    camera_info: Path | None,
    camera_frame: str | None,
) -> StillFrames:
    """No paths mean the live camera."""
    if _is_live_or_bag(paths, DEPTH_SUFFIXES):
        unplaced = partial(place, transforms=TransformLog(0.0).tree, settings=NodeSettings())

        def frame_in(message: object, calibration: Callable[[], Calibration]) -> DepthFrame:
            return placed_depth(message, calibration, settings, unplaced)[0]

        evidence = gather(paths[0] if paths else None, scope)
        topics, frames, frame_id = _from_evidence(evidence, DEPTH, camera_info, frame_in)
        source = f"{topics.frames} in {evidence.path}"
        return StillFrames(source, frames, frame_id, evidence.transforms(topics))
    if not camera_frame:
        raise CalibrationError(_NO_FRAME)
    reader = DepthReader(settings, camera_info)
    frames = _readable([partial(reader.read, file) for file in _spread(paths, DEPTH_SUFFIXES)])
    return StillFrames(str(paths[0]), frames, camera_frame, TransformLog(0.0))


def read_pictures(
    paths: Sequence[Path], scope: Scope, camera_info: Path | None, camera_frame: str | None
) -> list[ImageFrame]:
    """The same for a colour or monochrome camera. Each frame has a calibration and a frame id."""
    if _is_live_or_bag(paths, PICTURE_SUFFIXES):
        evidence = gather(paths[0] if paths else None, scope)
        _, frames, frame_id = _from_evidence(
            evidence, PICTURES, camera_info, lambda message, find: frame_from_image(message, find())
        )
        return [replace(frame, frame_id=camera_frame or frame_id) for frame in frames]
    if not camera_frame:
        raise CalibrationError(_NO_FRAME)
    files = _spread(paths, PICTURE_SUFFIXES)
    calibration = Calibration.from_yaml(camera_info or files[0].with_name(CALIBRATION_NAME))
    frames = _readable([partial(frame_from_picture, file, calibration) for file in files])
    return [replace(frame, frame_id=camera_frame) for frame in frames]


def _is_live_or_bag(paths: Sequence[Path], suffixes: Sequence[str]) -> bool:
    if len(paths) != 1:
        return not paths
    if paths[0].is_dir():
        return any(file.suffix in _BAG_SUFFIXES for file in paths[0].glob("*"))
    return paths[0].suffix.lower() not in suffixes


def _spread(paths: Sequence[Path], suffixes: Sequence[str]) -> list[Path]:
    files = [file for path in paths for file in files_in(path, suffixes)]
    return files[:: math.ceil(len(files) / MOST_FRAMES)]


def _from_evidence(
    evidence: Evidence,
    kind: BagInput,
    camera_info: Path | None,
    frame_in: Callable[[object, Callable[[], Calibration]], _Frame],
) -> tuple[CameraTopics, list[_Frame], str]:
    for problem in evidence.problems:
        report_warning(problem)
    sampled = [r.topic.name for r in evidence.records() if r.topic.type_name in FRAME_TYPES]
    if not sampled:
        raise FrameError(f"{evidence.path}: no frames came; `depot doctor` says why")
    given = Calibration.from_yaml(camera_info) if camera_info else None
    topics = evidence.camera(evidence.scope.topic and sampled[0], bool(given), kind)
    calibration = (lambda: given) if given else partial(evidence.calibration, topics)
    records = evidence.records([topics.frames])
    frames = _readable([partial(frame_in, decode(record), calibration) for record in records])
    frame_id = frames[0].frame_id.lstrip("/")
    if not frame_id:
        raise CalibrationError(f"the frames on {topics.frames} have no frame_id; set the driver's")
    return topics, frames, frame_id


def _readable(readers: Sequence[Callable[[], _Frame]]) -> list[_Frame]:
    frames, faults = [], []
    for reader in readers:
        try:
            frames.append(reader())
        except FrameError as fault:
            faults.append(fault)
    if not frames:
        raise faults[0]
    if faults:
        report_warning(f"{len(faults)} of {len(readers)} frames were left out: {faults[0]}")
    return frames
