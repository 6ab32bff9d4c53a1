"""Evidence: a digest of serialized messages, the same from a bag and from a live system."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath
from typing import Any, Collection, Iterator, NamedTuple

from depot_core.bags import types
from depot_core.bags.discovery import CameraTopics, TopicChoice, find_topics, first_messages
from depot_core.bags.inputs import DEPTH, BagInput
from depot_core.bags.reader import Bag, decode, open_bag
from depot_core.bags.storage import BagError, OfferedQos, Record, Topic
from depot_core.calibration import Calibration
from depot_core.errors import CalibrationError, FrameError
from depot_core.evidence.timeline import Timeline
from depot_core.evidence.transform_log import TransformLog
from depot_core.messages import stamp_seconds

CLOCK = "rosgraph_msgs/msg/Clock"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
FRAME_TYPES = (types.IMAGE, types.COMPRESSED_IMAGE, types.POINT_CLOUD)

_TYPES = (*FRAME_TYPES, types.CAMERA_INFO, types.TF_MESSAGE, CLOCK, DIAGNOSTICS)
_GLOBAL_TOPICS = ("/tf", "/tf_static", "/clock", "/diagnostics")
_NOT_A_CAMERA = re.compile(r"lidar|velodyne|ouster|livox|costmap|/(debug_image|load_points)($|/)")
_TRANSPORTS = ("compressed", "compressedDepth", "zstd")
# Transforms are kept for this long on either side of the sampled frames.
_TF_MARGIN_SECONDS = 2.0


class Scope(NamedTuple):
    """What to gather."""

    namespace: str
    topic: str | None
    """The one topic of frames, or None for all."""
    seconds: float
    """For how long after the first frame samples are taken."""
    samples: int
    """At most so many of each topic, evenly spread."""

    def holds(self, name: str) -> bool:
        return PurePosixPath("/", self.namespace) in PurePosixPath("/", name).parents

    def wants(self, topic: Topic, others: Collection[str]) -> bool:
        name = PurePosixPath(topic.name)
        if topic.type_name not in FRAME_TYPES:
            in_reach = self.holds(topic.name) or topic.name in _GLOBAL_TOPICS
            return in_reach and topic.type_name in _TYPES
        if self.topic is not None:
            return name == PurePosixPath("/", self.namespace, self.topic)
        # A driver compresses only for a subscriber, and that would load the robot for nothing.
        is_copy = name.name in _TRANSPORTS and str(name.parent) in others
        return self.holds(topic.name) and not is_copy and not _NOT_A_CAMERA.search(topic.name)


class Subscriber(NamedTuple):
    """A live node's subscription."""

    node: str
    topic: str
    qos: OfferedQos


class NodeReport(NamedTuple):
    """The last diagnostics of one of our detectors."""

    level: int
    message: str
    values: dict[str, str]
    age: float
    """Of its stamp, which shows the node's own clock."""


class Evidence(Bag):
    """Reads as a bag of the samples, so that topics are found just as a replay finds them."""

    def __init__(self, source: Path, scope: Scope) -> None:
        self.path, self.problems, self.topics, self.counts = source, [], {}, Counter()
        self.scope = scope
        self.advertised: dict[str, Topic] = {}
        """Every topic, gathered or not."""
        self.subscribers: list[Subscriber] = []
        self.parameters: dict[str, dict[str, Any]] = {}
        """Of each live detector that answered."""
        self.reports: dict[str, NodeReport] = {}
        self.timelines: dict[str, Timeline] = defaultdict(Timeline)
        self.unreadable: dict[str, str] = {}
        """Why a topic's message could not be deserialized."""
        self.now = 0.0
        self.clock_step: float | None = None
        """Of /clock, or None if there is none."""
        self._logs: dict[PurePosixPath, TransformLog] = defaultdict(self._new_log)
        self._samples: dict[str, list[Record]] = defaultdict(list)
        self._strides: dict[str, int] = defaultdict(lambda: 1)
        self._first_frame_at: float | None = None

    def records(self, names: Collection[str] | None = None) -> Iterator[Record]:
        for name in list(self._samples) if names is None else names:
            yield from self._samples[name]

    def camera(
        self, frames: str | None, has_calibration_file: bool, kind: BagInput = DEPTH
    ) -> CameraTopics:
        """That of this topic, or the only one of its kind. Raises BagError if it is ambiguous."""
        choice = TopicChoice(frames, has_calibration_file=has_calibration_file)
        try:
            return find_topics(self, kind, choice)
        except BagError as error:
            advice = str(error).replace("--info-topic", "--camera-info")
            raise BagError(advice.replace("--tf-namespace", "--namespace")) from None

    def transforms(self, camera: CameraTopics) -> TransformLog:
        """Those of the camera's robot."""
        topic = camera.tf or camera.tf_static
        return self._logs[PurePosixPath(topic).parent] if topic else self._new_log()

    def calibration(self, camera: CameraTopics) -> Calibration:
        """Raises CalibrationError if the camera sent no good one."""
        infos = list(first_messages(self, camera.camera_info)) if camera.camera_info else []
        if not infos:
            raise CalibrationError(f"no CameraInfo came with {camera.frames}")
        return Calibration.from_camera_info(infos[-1])

    def add(self, record: Record) -> None:
        topic, arrival = record.topic, record.time_ns * 1e-9
        self.topics[topic.name] = self.advertised.get(topic.name, topic)
        self.counts[topic.name] += 1
        if self.clock_step is None:
            self.now = arrival
        if self._first_frame_at is None and topic.type_name in FRAME_TYPES:
            self._first_frame_at = arrival
        since = 0.0 if self._first_frame_at is None else arrival - self._first_frame_at
        try:
            message = decode(record)
        except (BagError, FrameError) as error:
            self.unreadable[topic.name] = str(error)
            return
        if topic.type_name == CLOCK:
            self._set_clock(stamp_seconds(message.clock))
        elif topic.type_name == DIAGNOSTICS:
            self._add_reports(message)
        elif topic.type_name == types.TF_MESSAGE:
            name = PurePosixPath(topic.name)
            is_needed = since <= self.scope.seconds + _TF_MARGIN_SECONDS
            for transform in message.transforms:
                self._logs[name.parent].add(transform, name.name != "tf", self.now, is_needed)
        else:
            self.timelines[topic.name].add(stamp_seconds(message.header.stamp), self.now)
            if since <= self.scope.seconds or not self._samples[topic.name]:
                self._sample(record)

    def _new_log(self) -> TransformLog:
        return TransformLog(self.scope.seconds + 2 * _TF_MARGIN_SECONDS)

    def _sample(self, record: Record) -> None:
        name = record.topic.name
        samples = self._samples[name]
        if not samples or (self.counts[name] - 1) % self._strides[name] == 0:
            # A copy, since a view would keep the bag's whole chunk in memory.
            samples.append(record._replace(data=bytes(record.data)))
        if len(samples) > self.scope.samples:
            del samples[1::2]
            self._strides[name] *= 2

    def _set_clock(self, seconds: float) -> None:
        if self.clock_step is None:
            # What came before was timed by another clock.
            for timelines in (self.timelines, *(log.timelines for log in self._logs.values())):
                timelines.update({name: Timeline() for name in timelines})
            self.reports.clear()
            self.clock_step = 0.0
        elif seconds > self.now:
            self.clock_step = seconds - self.now
        self.now = seconds

    def _add_reports(self, array: Any) -> None:
        age = self.now - stamp_seconds(array.header.stamp)
        for status in array.status:
            values = {pair.key: pair.value for pair in status.values}
            if "model_sha256" in values and self.scope.holds(status.name):
                self.reports[status.name] = NodeReport(status.level, status.message, values, age)


def evidence_from_bag(path: Path, scope: Scope) -> Evidence:
    """Reads the whole bag, in memory that does not grow with its length."""
    evidence = Evidence(path, scope)
    with open_bag(path) as bag:
        evidence.advertised.update(bag.topics)
        wanted = [name for name, topic in bag.topics.items() if scope.wants(topic, bag.topics)]
        for record in bag.records(wanted):
            evidence.add(record)
        evidence.problems += bag.problems
    return evidence
