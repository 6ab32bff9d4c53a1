"""Which topics are cameras, and of which kind."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from depot_core.bags import types
from depot_core.bags.discovery import CameraTopics
from depot_core.bags.inputs import DEPTH, PICTURES, naming
from depot_core.bags.making import make
from depot_core.bags.reader import decode
from depot_core.bags.storage import BagError
from depot_core.calibration import Calibration
from depot_core.evidence.digest import FRAME_TYPES, Evidence
from depot_core.evidence.timeline import Timeline
from depot_core.evidence.transform_log import TransformLog
from depot_core.node_settings import NodeSettings
from depot_core.settings import DepthSettings, DetectorSettings

# For frames that are meant as depth, and are too faulty to be read as that.
_NAMED_AS_DEPTH = re.compile(r"/(depth|distance)(/[^/]*)?(/compressed)?$|/compressedDepth$")
_DEPTH_ENCODINGS = ("16UC1", "32FC1")
# Monochrome cameras send 16 bits too, so only the name tells their pictures from depth.
_OF_A_DEPTH_CAMERA = naming("range", "tof")


@dataclass(frozen=True)
class Setup:
    """How the user runs the detector."""

    detector: DetectorSettings
    node: NodeSettings
    fork_frame: str
    calibration: Calibration | None
    """From a file, in place of the camera's."""

    @property
    def reads_depth(self) -> bool:
        return isinstance(self.detector, DepthSettings)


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


def camera_topics(
    evidence: Evidence, calibration: Calibration | None, mono16_is_depth: bool
) -> dict[str, bool]:
    """The topics that a detector could take, and whether each holds depth.

    `mono16_is_depth` settles 16-bit grey on a topic whose name does not say what it is.
    """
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
        elif any(_is_meant_as_depth(name, message, mono16_is_depth) for message in samples):
            depth.append(name)
        else:
            colour.append(name)
    # Like the node, take a cloud only where no image can be used.
    if clouds and not any(calibration or _has_info(evidence, name) for name in depth):
        depth = clouds
    colour = colour if depth or colour else extras
    return {**dict.fromkeys(depth, True), **dict.fromkeys(colour, False)}


def camera_on(evidence: Evidence, name: str, is_depth: bool, setup: Setup) -> Camera:
    """Raises BagError if several calibrations or TF topics may be its own."""
    topics = evidence.camera(name, is_depth == setup.reads_depth and setup.calibration is not None)
    samples, timeline = _samples(evidence, name), evidence.timelines[name]
    return Camera(topics, is_depth, samples, timeline, evidence.transforms(topics))


def _is_meant_as_depth(name: str, message: Any, mono16_is_depth: bool) -> bool:
    encoding = message.encoding if hasattr(message, "encoding") else message.format
    if encoding.startswith(_DEPTH_ENCODINGS) or _NAMED_AS_DEPTH.search(name):
        return True
    if not DEPTH.fits(name, message):
        return False
    may_be_a_picture = PICTURES.fits(name, message) and not _OF_A_DEPTH_CAMERA.search(name)
    return mono16_is_depth or not may_be_a_picture


def _has_info(evidence: Evidence, name: str) -> bool:
    try:
        return evidence.camera(name, has_calibration_file=False).camera_info is not None
    except BagError:
        return True  # It has several, which is a finding of its own.


def _samples(evidence: Evidence, name: str) -> list[Any]:
    return [decode(record) for record in evidence.records([name])]
