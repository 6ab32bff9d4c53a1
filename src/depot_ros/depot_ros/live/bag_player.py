"""Publishes a bag's camera, the detector's other sensors, TF and clock at their recorded pace."""

from __future__ import annotations

import contextlib
import time
from typing import Any, Callable, Iterator, Mapping

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from tf2_msgs.msg import TFMessage

from depot_core.bags import types
from depot_core.bags.inputs import BagInput
from depot_core.bags.outgoing import TF_STATIC, frame_topic, inputs_in
from depot_core.bags.playback import BadFrame, Playback, SensorReading
from depot_core.bags.reader import as_cdr
from depot_ros import qos
from depot_ros.live.tool_node import tool_node
from depot_ros.messages import make

_FRAME_TYPES = {
    types.IMAGE: Image,
    types.COMPRESSED_IMAGE: CompressedImage,
    types.POINT_CLOUD: PointCloud2,
}
_READINGS_QUEUED = 100
_TICK_SECONDS = 0.01
# For a node to match our other topics and to follow our QoS, and at the end to take the last frame.
_SETTLING_SECONDS = 1.0
_LEAD_SECONDS = 0.2
# The clock stands still for a smaller step back, since RViz forgets everything at any.
_JUMP_BACK_SECONDS = 0.5


@contextlib.contextmanager
def open_player(
    namespace: str, frame_type: str, kind: BagInput, sensors: Mapping[str, str]
) -> Iterator[BagPlayer]:
    """In the domain that the environment names. `sensors` has a type for each such topic."""
    with tool_node("bag_player", namespace=namespace) as (node, _):
        yield BagPlayer(node, frame_type, kind, sensors)


class BagPlayer:
    """Its topics are fixed here and not named by the bag, so no recorded command can get out."""

    def __init__(
        self, node: Node, frame_type: str, kind: BagInput, sensors: Mapping[str, str]
    ) -> None:
        self._node, self._kind = node, kind
        frames = frame_topic(frame_type, kind)
        self._publishers: dict[str, Any] = {
            topic: node.create_publisher(message_type, topic, profile)
            for topic, message_type, profile in (
                (frames, _FRAME_TYPES[frame_type], qos.RESULTS),
                ("camera_info", CameraInfo, qos.RESULTS),
                ("tf", TFMessage, qos.TF),
                (TF_STATIC, TFMessage, qos.LATCHED),
            )
        }
        for topic, type_name in sensors.items():
            message_type = make.type_named(type_name.replace("/msg/", "/"))
            self._publishers[topic] = node.create_publisher(message_type, topic, _READINGS_QUEUED)
        self._frames = self._publishers[frames]
        self._clock = node.create_publisher(Clock, "/clock", qos.NEWEST)
        self._clock_seconds = 0.0

    def wait_for_listener(self, say: Callable[[str], None]) -> None:
        """So that no frame is lost. RViz may be there long before a detector has its model."""
        topic = self._frames.topic_name
        say(f"Waiting for a subscriber to {topic}, other than RViz ...")
        while not self._frames.get_subscription_count() or all(
            listener.node_name.startswith("rviz")
            for listener in self._node.get_subscriptions_info_by_topic(topic)
        ):
            time.sleep(_TICK_SECONDS)
        time.sleep(_SETTLING_SECONDS)

    def play(self, playback: Playback, rate: float, complain: Callable[[str], None]) -> None:
        """Frames that cannot be decoded are not published."""
        due, last_ns, is_first_frame = time.monotonic(), None, True
        for event in playback:
            if last_ns is not None:
                due += max(event.time_ns - last_ns, 0) * 1e-9 / rate
            last_ns = event.time_ns
            while (left := due - time.monotonic()) > 0:
                self._tell_time(playback.now, before=left * rate)
                time.sleep(min(left, _TICK_SECONDS))
            self._tell_time(playback.now, before=0.0)
            if isinstance(event, BadFrame):
                complain(f"frame {event.number}: {event.error}")
            if isinstance(event, SensorReading):
                self._publishers[event.name].publish(bytes(as_cdr(event.record)))
            for message in inputs_in(event, self._kind):
                if self._publishers[message.topic] is self._frames and is_first_frame:
                    # Topics race, and a node can do nothing with a frame before the others.
                    time.sleep(_LEAD_SECONDS)
                    due, is_first_frame = time.monotonic(), False
                self._publishers[message.topic].publish(bytes(message.data))
        time.sleep(_SETTLING_SECONDS)

    def _tell_time(self, next_event_at: float | None, before: float) -> None:
        if next_event_at is None:
            return
        seconds = max(next_event_at - before, 0.0)
        if not -_JUMP_BACK_SECONDS < seconds - self._clock_seconds <= 0:
            self._clock_seconds = seconds
            self._clock.publish(Clock(clock=make.time(seconds)))
