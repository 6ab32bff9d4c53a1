"""Which topics are cameras, and of which kind."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from depot_core.bags import types
from depot_core.bags.discovery import CameraTopics
from depot_core.bags.inputs import DEPTH
from depot_core.bags.making import make
from depot_core.bags.reader import decode
from depot_core.bags.storage import BagError
from depot_core.calibration import Calibration
from depot_core.evidence.digest import FRAME_TYPES, Evidence
from depot_core.evidence.timeline import Timeline
from depot_core.evidence.transform_log import TransformLog
from depot_core.node_settings import NodeSettings
from depot_core.settings import DepthSettings

# For frames that are meant as depth, and are too faulty to be read as that.
_NAMED_AS_DEPTH = re.compile(r"/(depth|distance)(/[^/]*)?(/compressed)?$|/compressedDepth$")
_DEPTH_ENCODINGS = ("16UC1", "32FC1")


@dataclass(frozen=True)
class Setup:
    """How the user runs the detector."""

    detector: DepthSettings
    node: NodeSettings
    fork_frame: str
    calibration: Calibration | None
    """From a file, in place of the camera's."""


@dataclass(frozen=True)
class Camera:
    """One topic of frames, and what goes with it."""

    topics: CameraTopics
    is_depth: bool
    samples: list[Any]
    timeline: Timeline
    transforms: TransformLog

    @property
    def name(self) -> str:
        return self.topics.frames

    @property
    def frame_id(self) -> str:
        return str(self.samples[0].header.frame_id).lstrip("/")


def camera_topics(evidence: Evidence, setup: Setup) -> dict[str, bool]:
    """The topics that a detector could take, and whether each holds depth."""
    depth, colour, clouds, extras = [], [], [], []
    for name, topic in sorted(evidence.topics.items()):
        samples = _samples(evidence, name) if topic.type_name in FRAME_TYPES else []
        if not samples:
            continue
        if topic.type_name == types.POINT_CLOUD:
            clouds.append(name)
        elif not DEPTH.fits(name, make(types.POINT_CLOUD)):
            # Any cloud is depth, so it was the name that did not fit: amplitude, say.
            extras.append(name)
        elif any(_is_meant_as_depth(name, message) for message in samples):
            depth.append(name)
        else:
            colour.append(name)
    # Like the node, take a cloud only where no image can be used.
    if clouds and not any(setup.calibration or _has_info(evidence, name) for name in depth):
        depth = clouds
    colour = colour if depth or colour else extras
    return {**dict.fromkeys(depth, True), **dict.fromkeys(colour, False)}


def camera_on(evidence: Evidence, name: str, is_depth: bool, setup: Setup) -> Camera:
    """Raises BagError if several calibrations or TF topics may be its own."""
    topics = evidence.camera(name, is_depth and setup.calibration is not None)
    samples, timeline = _samples(evidence, name), evidence.timelines[name]
    return Camera(topics, is_depth, samples, timeline, evidence.transforms(topics))


def _is_meant_as_depth(name: str, message: Any) -> bool:
    is_encoded_so = getattr(message, "encoding", "") in _DEPTH_ENCODINGS
    return is_encoded_so or bool(_NAMED_AS_DEPTH.search(name)) or DEPTH.fits(name, message)


def _has_info(evidence: Evidence, name: str) -> bool:
    try:
        return evidence.camera(name, has_calibration_file=False).camera_info is not None
    except BagError:
        return True  # It has several, which is a finding of its own.


def _samples(evidence: Evidence, name: str) -> list[Any]:
    return [decode(record) for record in evidence.records([name])]
