"""The topics that every detector publishes."""

from __future__ import annotations

from typing import Callable, Sequence

from geometry_msgs.msg import TransformStamped
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2D, Detection2DArray, LabelInfo, VisionClass, VisionInfo
from visualization_msgs.msg import Marker, MarkerArray

from depot_core.arrays import Array
from depot_core.inference import Model
from depot_ros import messages, names, qos


class Outputs:
    """Pictures and markers are passed as functions, and made only while someone subscribes."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._detections = node.create_publisher(Detection2DArray, "~/detections", qos.RESULTS)
        self._debug_image = node.create_publisher(Image, "~/debug_image", qos.NEWEST)
        self._markers = node.create_publisher(MarkerArray, "~/markers", qos.RESULTS)
        self._vision_info = node.create_publisher(VisionInfo, "~/vision_info", qos.LATCHED)
        self._label_info = node.create_publisher(LabelInfo, "~/label_info", qos.LATCHED)
        self._tf = node.create_publisher(TFMessage, names.TF, qos.TF)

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

    def detections(self, header: Header, detections: list[Detection2D]) -> None:
        self._detections.publish(Detection2DArray(header=header, detections=detections))

    def transforms(self, transforms: list[TransformStamped]) -> None:
        if transforms:
            self._tf.publish(TFMessage(transforms=transforms))

    def debug_image(self, header: Header, draw: Callable[[], Array]) -> None:
        if self._debug_image.get_subscription_count():
            self._debug_image.publish(messages.image(header, draw(), "bgr8"))

    def markers(self, header: Header, make: Callable[[], list[Marker]], lifetime: float) -> None:
        """Replace all earlier markers. The lifetime removes them if the camera stops."""
        if not self._markers.get_subscription_count():
            return
        markers = make()
        duration = Duration(seconds=lifetime).to_msg()
        for number, marker in enumerate(markers):
            marker.header, marker.id, marker.lifetime = header, number, duration
        wipe = Marker(header=header, action=Marker.DELETEALL)
        self._markers.publish(MarkerArray(markers=[wipe, *markers]))

    def clear_markers(self) -> None:
        self._markers.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL)]))
