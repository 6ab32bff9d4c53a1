"""Serialized messages on their way to a bag or to live nodes."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

from depot_core.bags import types
from depot_core.bags.inputs import BagInput
from depot_core.bags.making import make, project_types
from depot_core.bags.playback import Event, PlacedFrame, Transforms
from depot_core.bags.reader import as_cdr
from depot_core.bags.storage import Bytes

TF_STATIC = "tf_static"


class Outgoing(NamedTuple):
    """A message, with its topic relative to the robot's namespace."""

    topic: str
    type_name: str
    data: Bytes

    @classmethod
    def of(cls, topic: str, message: Any) -> Outgoing:
        """From a message that was decoded from a bag or made for one."""
        type_name = message.__msgtype__
        return cls(topic, type_name, project_types().serialize_cdr(message, type_name))


def frame_topic(type_name: str, kind: BagInput) -> str:
    """Where a node that nobody has remapped listens for such frames."""
    return "points" if type_name == types.POINT_CLOUD else kind.name


def inputs_in(event: Event, kind: BagInput) -> list[Outgoing]:
    """What a node needs of an event: TF, or a frame after its CameraInfo."""
    if isinstance(event, Transforms) and event.transforms:
        message = make(types.TF_MESSAGE, transforms=event.transforms)
        return [Outgoing.of(TF_STATIC if event.is_static else "tf", message)]
    if not isinstance(event, PlacedFrame):
        return []
    type_name = event.record.topic.type_name
    frame = Outgoing(frame_topic(type_name, kind), type_name, as_cdr(event.record))
    if event.camera_info is None:
        return [frame]
    # Viewers pair an image with its calibration by the header.
    info = dataclasses.replace(event.camera_info, header=event.situation.placement.header)
    return [Outgoing.of("camera_info", info), frame]
