"""The topics that every detector publishes."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Sequence

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, LabelInfo, VisionClass, VisionInfo
from visualization_msgs.msg import Marker, MarkerArray

from depot_core.arrays import Array
from depot_core.inference import Model
from depot_core.placement import Placement
from depot_ros import names, qos
from depot_ros.messages import make


class Outputs:
    """Pictures and markers are passed as functions, and made only while someone subscribes."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._debug_image = node.create_publisher(Image, "~/debug_image", qos.NEWEST)
        self._markers = node.create_publisher(MarkerArray, "~/markers", qos.RESULTS)
        self._vision_info = node.create_publisher(VisionInfo, "~/vision_info", qos.LATCHED)
        self._label_info = node.create_publisher(LabelInfo, "~/label_info", qos.LATCHED)
        self._results = {names.TF: node.create_publisher(TFMessage, names.TF, qos.TF)}
        self.advertise("~/detections", Detection2DArray)

    def describe(self, method: str, model: Model, classes: Sequence[str], min_score: float) -> None:
        header = Header(stamp=self._node.get_clock().now().to_msg())
        # The version is an int32 that must change with the model.
        version = int(model.sha256[:7], 16)
        self._vision_info.publish(
            VisionInfo(
                header=header,
                method=method,
                database_location=self._label_info.topic_name,
                database_version=version,
            )
        )
        class_map = [VisionClass(class_id=at, class_name=name) for at, name in enumerate(classes)]
        self._label_info.publish(LabelInfo(header=header, class_map=class_map, threshold=min_score))

    def advertise(self, topic: str, message_type: type) -> Any:
        """Add one of a detector's own topics."""
        self._results[topic] = self._node.create_publisher(message_type, topic, qos.RESULTS)
        return self._results[topic]

    def send(self, messages: Iterable[tuple[str, Any]]) -> None:
        """Publish pairs of a topic and a message: on `~/detections`, /tf, or one advertised."""
        for topic, message in messages:
            self._results[topic].publish(message)

    def debug_image(self, header: Header, draw: Callable[[], Array]) -> None:
        if self._debug_image.get_subscription_count():
            self._debug_image.publish(make.image(header, draw(), "bgr8"))

    def markers(
        self, placement: Placement, shapes: Callable[[], list[Marker]], lifetime: float
    ) -> None:
        if self._markers.get_subscription_count():
            header = make.header(placement.header.stamp, placement.anchor)
            self._markers.publish(make.marker_array(header, shapes(), lifetime))

    def clear_markers(self) -> None:
        self._markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL)]))
