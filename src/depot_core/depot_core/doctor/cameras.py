"""Which topics are cameras, and of which kind."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from depot_core.bags import types
from depot_core.bags.discovery import CameraTopics, TopicChoice, find_topics
from depot_core.bags.inputs import DEPTH
from depot_core.bags.making import make
from depot_core.bags.reader import decode
from depot_core.calibration import Calibration
from depot_core.evidence.digest import FRAME_TYPES, Evidence
from depot_core.evidence.timeline import Timeline
from depot_core.evidence.transform_log import TransformLog
from depot_core.node_settings import NodeSettings
from depot_core.settings import DepthSettings

_NAMED_AS_DEPTH = re.compile(r"depth|distance", re.IGNORECASE)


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


def camera_topics(evidence: Evidence) -> dict[str, bool]:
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
        elif _NAMED_AS_DEPTH.search(name) or any(DEPTH.fits(name, one) for one in samples):
            depth.append(name)
        else:
            colour.append(name)
    # Like the node, take a cloud only where no image can be used.
    has_calibration = any(t.type_name == types.CAMERA_INFO for t in evidence.topics.values())
    depth = depth if depth and (has_calibration or not clouds) else clouds
    colour = colour if depth or colour else extras
    return {**dict.fromkeys(depth, True), **dict.fromkeys(colour, False)}


def camera_on(evidence: Evidence, name: str, is_depth: bool, setup: Setup) -> Camera:
    """Raises BagError if several calibrations or TF topics may be its own."""
    choice = TopicChoice(name, has_calibration_file=is_depth and setup.calibration is not None)
    topics = find_topics(evidence, DEPTH, choice)
    samples, timeline = _samples(evidence, name), evidence.timelines[name]
    return Camera(topics, is_depth, samples, timeline, evidence.transforms(topics))


def _samples(evidence: Evidence, name: str) -> list[Any]:
    return [decode(record) for record in evidence.records([name])]
