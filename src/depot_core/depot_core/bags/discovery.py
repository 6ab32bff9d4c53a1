"""Which of a bag's topics belong to the camera, and to the robot that carries it."""

from __future__ import annotations

import contextlib
import itertools
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Iterable, Iterator, Mapping, Sequence

from depot_core.bags import types
from depot_core.bags.inputs import BagInput, Sensor
from depot_core.bags.reader import Bag, decode
from depot_core.bags.storage import BagError
from depot_core.errors import FrameError

# A corrupt message at the start must not hide its topic.
_MESSAGES_TRIED = 5
_TRANSPORT = re.compile(r"/(compressed|compressedDepth)$")


@dataclass(frozen=True)
class TopicChoice:
    """What the user has named. The rest is looked for."""

    frames: str | None = None
    camera_info: str | None = None
    tf_namespace: str | None = None
    has_calibration_file: bool = False
    sensors: Mapping[str, str] = field(default_factory=dict)
    """Topics by the node's names for them. An empty one is done without."""


@dataclass(frozen=True)
class CameraTopics:
    """One camera's topics. Those that the bag lacks are None."""

    frames: str
    camera_info: str | None
    tf: str | None
    tf_static: str | None
    sensors: Mapping[str, str] = field(default_factory=dict)
    """The node's names by the bag's topics."""

    @property
    def names(self) -> list[str]:
        names = (self.frames, self.camera_info, self.tf, self.tf_static, *self.sensors)
        return [name for name in names if name]


def first_messages(bag: Bag, topic: str) -> Iterator[Any]:
    """Those of a topic's first few messages that can be decoded."""
    for record in itertools.islice(bag.records([topic]), min(_MESSAGES_TRIED, bag.counts[topic])):
        with contextlib.suppress(FrameError):
            yield decode(record)


def find_topics(bag: Bag, kind: BagInput, choice: TopicChoice) -> CameraTopics:
    """Raises BagError, with the candidates, where there is no one answer."""
    try:
        frames = _frame_topic(bag, kind, choice)
        info = None if choice.has_calibration_file else _info_topic(bag, frames, choice)
        tf, tf_static = (_tf_topic(bag, frames, name, choice) for name in ("tf", "tf_static"))
        if choice.tf_namespace is not None and not (tf or tf_static):
            found = _listed(_of_type(bag, [types.TF_MESSAGE]))
            raise BagError(f"it has no TF in '{choice.tf_namespace}'; its TF topics: {found}")
        sensors = {
            topic: sensor.name
            for sensor in kind.sensors
            if (topic := _sensor_topic(bag, frames, sensor, choice))
        }
    except BagError as error:
        raise BagError(f"{bag.path}: {error}") from None
    return CameraTopics(frames, info, tf, tf_static, sensors)


def unused_sensors(bag: Bag, kind: BagInput, choice: TopicChoice, found: CameraTopics) -> list[str]:
    """A sentence for each sensor that was not found, though some topic has its type."""
    settled = {*found.sensors.values(), *choice.sensors}
    return [
        f"no {sensor.name} is used; if it is among {_listed(possible)}, give {sensor.option}"
        for sensor in kind.sensors
        if sensor.name not in settled and (possible := _of_type(bag, sensor.type_names))
    ]


def _frame_topic(bag: Bag, kind: BagInput, choice: TopicChoice) -> str:
    if choice.frames is not None:
        return _named(bag, choice.frames, kind.type_names)
    possible = _of_type(bag, kind.type_names)
    fitting = [
        name
        for name in possible
        if any(kind.fits(name, message) for message in first_messages(bag, name))
    ]
    if not fitting:
        advice = f"choose one of {_listed(possible)} with --topic" if possible else None
        raise BagError(
            f"no topic holds {kind.name}; {advice or f'it has only {_listed(bag.topics)}'}"
        )
    # A camera may send each view several ways. Like the node, take the plainest that can be used.
    distinct = [name for name in fitting if name == _base(name) or _base(name) not in fitting]
    clouds = [name for name in distinct if bag.topics[name].type_name == types.POINT_CLOUD]
    images = [name for name in distinct if name not in clouds]
    for image, cloud in itertools.product(images, clouds):
        if _top_namespace(image) == _top_namespace(cloud):
            is_usable = choice.has_calibration_file or choice.camera_info or _infos_of(bag, image)
            distinct = [name for name in distinct if name != (cloud if is_usable else image)]
    return _only(distinct, f"hold {kind.name}", "--topic")


def _info_topic(bag: Bag, frames: str, choice: TopicChoice) -> str | None:
    if choice.camera_info is not None:
        return _named(bag, choice.camera_info, [types.CAMERA_INFO])
    found = _infos_of(bag, frames)
    if len(found) != 1 and bag.topics[frames].type_name == types.POINT_CLOUD:
        return None
    return _only(found, f"may calibrate {frames}", "--info-topic") if found else None


def _infos_of(bag: Bag, frames: str) -> list[str]:
    """Never just any CameraInfo: another camera's would give wrong poses with no error."""
    base, frame_id = PurePosixPath(_base(frames)), _frame_id(bag, frames)
    infos = _of_type(bag, [types.CAMERA_INFO])
    in_same_frame = [name for name in infos if _frame_id(bag, name) == frame_id]
    beside = [name for name in infos if PurePosixPath(name).parent in (base, base.parent)]
    # The robots of a fleet name their frames alike.
    others = _other_cameras_namespaces(bag, frames)
    nearby = [name for name in in_same_frame if _top_namespace(name) not in others]
    return _nearest([name for name in beside if name in in_same_frame] or nearby or beside, frames)


def _sensor_topic(bag: Bag, frames: str, sensor: Sensor, choice: TopicChoice) -> str | None:
    if (chosen := choice.sensors.get(sensor.name)) is not None:
        return _named(bag, chosen, sensor.type_names) if chosen else None
    others = _other_cameras_namespaces(bag, frames)
    possible = [
        name
        for name in _of_type(bag, sensor.type_names)
        if sensor.usual_names.search(name) and _top_namespace(name) not in others
    ]
    exact = [name for name in possible if PurePosixPath(name).name == sensor.name]
    found = _nearest(exact or possible, frames)
    return _only(found, f"may be the {sensor.name}", sensor.option) if found else None


def _other_cameras_namespaces(bag: Bag, frames: str) -> set[tuple[str, ...]]:
    cameras = _of_type(bag, [bag.topics[frames].type_name])
    return {_top_namespace(name) for name in cameras} - {_top_namespace(frames)}


def _nearest(candidates: Sequence[str], frames: str) -> list[str]:
    deepest = max((_shared_depth(name, frames) for name in candidates), default=0)
    return [name for name in candidates if _shared_depth(name, frames) == deepest]


def _tf_topic(bag: Bag, frames: str, leaf: str, choice: TopicChoice) -> str | None:
    """That of the innermost namespace that holds the camera, or else the bag's only one."""
    topics = [name for name in _of_type(bag, [types.TF_MESSAGE]) if name.endswith(f"/{leaf}")]
    if choice.tf_namespace is not None:
        wanted = str(PurePosixPath("/", choice.tf_namespace, leaf))
        return wanted if wanted in topics else None
    around = [str(namespace / leaf) for namespace in PurePosixPath(frames).parents]
    innermost = next((name for name in around if name in topics), None)
    if innermost or not topics:
        return innermost
    return _only(topics, f"may place {frames}", "--tf-namespace")


def _named(bag: Bag, name: str, type_names: Sequence[str]) -> str:
    name, possible = "/" + name.lstrip("/"), _of_type(bag, type_names)
    if name not in possible:
        found = bag.topics.get(name)
        fault = f"{name} is a {found.type_name}" if found else f"it has no message on {name}"
        raise BagError(f"{fault}; the topics that could serve: {_listed(possible)}")
    return name


def _only(names: Sequence[str], doing: str, option: str) -> str:
    if len(names) > 1:
        raise BagError(f"several topics {doing} ({_listed(names)}); choose with {option}")
    return names[0]


def _of_type(bag: Bag, type_names: Sequence[str]) -> list[str]:
    return sorted(name for name, topic in bag.topics.items() if topic.type_name in type_names)


def _frame_id(bag: Bag, topic: str) -> str | None:
    return next((found.header.frame_id.lstrip("/") for found in first_messages(bag, topic)), None)


def _base(topic: str) -> str:
    return _TRANSPORT.sub("", topic)


def _top_namespace(topic: str) -> tuple[str, ...]:
    return PurePosixPath(_base(topic)).parent.parts[:2]


def _shared_depth(first: str, second: str) -> int:
    return len(set(PurePosixPath(first, "_").parents) & set(PurePosixPath(second, "_").parents))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "none"
