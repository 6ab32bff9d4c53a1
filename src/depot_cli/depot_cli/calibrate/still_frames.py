"""The frames of a camera that stands still: from files, a bag or the live system."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from depot_cli.evidence import gather
from depot_cli.output import report_warning
from depot_cli.sources import DepthReader, files_in
from depot_core.bags.reader import decode
from depot_core.calibration import Calibration
from depot_core.depth_files import DEPTH_SUFFIXES
from depot_core.errors import CalibrationError, FrameError
from depot_core.evidence.digest import FRAME_TYPES, Evidence, Scope
from depot_core.evidence.transform_log import TransformLog
from depot_core.frame import DepthFrame
from depot_core.node_settings import NodeSettings
from depot_core.placed_depth import placed_depth
from depot_core.placement import place
from depot_core.settings import DepthSettings

MOST_FRAMES = 32
_BAG_SUFFIXES = {".mcap", ".db3", ".bag", ".zstd"}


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
    if not paths or (len(paths) == 1 and _is_bag(paths[0])):
        return _from_evidence(gather(paths[0] if paths else None, scope), settings, camera_info)
    if not camera_frame:
        raise CalibrationError("files name no frame; give the driver's with --camera-frame")
    files = [file for path in paths for file in files_in(path, DEPTH_SUFFIXES)]
    reader = DepthReader(settings, camera_info)
    chosen = files[:: math.ceil(len(files) / MOST_FRAMES)]
    frames = _readable([partial(reader.read, file) for file in chosen])
    return StillFrames(str(paths[0]), frames, camera_frame, TransformLog(0.0))


def _is_bag(path: Path) -> bool:
    if path.is_dir():
        return any(file.suffix in _BAG_SUFFIXES for file in path.glob("*"))
    return path.suffix.lower() not in DEPTH_SUFFIXES


def _from_evidence(
    evidence: Evidence, settings: DepthSettings, camera_info: Path | None
) -> StillFrames:
    for problem in evidence.problems:
        report_warning(problem)
    sampled = [r.topic.name for r in evidence.records() if r.topic.type_name in FRAME_TYPES]
    if not sampled:
        raise FrameError(f"{evidence.path}: no frames came; `depot doctor` says why")
    given = Calibration.from_yaml(camera_info) if camera_info else None
    topics = evidence.camera(evidence.scope.topic and sampled[0], bool(given))
    unplaced = partial(place, transforms=TransformLog(0.0).tree, settings=NodeSettings())

    def frame_in(message: object) -> DepthFrame:
        calibration = (lambda: given) if given else partial(evidence.calibration, topics)
        return placed_depth(message, calibration, settings, unplaced)[0]

    frames = _readable([partial(frame_in, decode(r)) for r in evidence.records([topics.frames])])
    frame_id = frames[0].frame_id.lstrip("/")
    if not frame_id:
        raise CalibrationError(f"the frames on {topics.frames} have no frame_id; set the driver's")
    source = f"{topics.frames} in {evidence.path}"
    return StillFrames(source, frames, frame_id, evidence.transforms(topics))


def _readable(readers: Sequence[Callable[[], DepthFrame]]) -> list[DepthFrame]:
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
