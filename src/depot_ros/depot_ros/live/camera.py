"""Publishes arrays as a camera's driver and a robot's odometry would."""

from __future__ import annotations

import time
from typing import Any, Callable

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole
from depot_ros import qos
from depot_ros.live.session import PATIENCE_SECONDS, Session
from depot_ros.messages import make

OPTICAL_FRAME = "camera_optical_frame"
_RESEND_SECONDS = 1.0


def camera_info(header: Header, camera: Pinhole) -> CameraInfo:
    k = camera.matrix
    return CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=(k @ np.eye(3, 4)).ravel(),
    )


def millimetres(depth: Array) -> Array:
    """Depth in metres as most ToF drivers send it."""
    pixels: Array = np.rint(depth * 1000).astype(np.uint16)
    return pixels


class Camera:
    """Each topic is advertised when it is first published on."""

    def __init__(self, session: Session, profile: QoSProfile = qos.RESULTS) -> None:
        self._session = session
        self._profile = profile
        self._publishers: dict[str, Any] = {}
        self.frame_id = OPTICAL_FRAME
        self.now: Callable[[], Time] = lambda: session.node.get_clock().now().to_msg()

    def header(self) -> Header:
        return Header(stamp=self.now(), frame_id=self.frame_id)

    def advertise(self, topic: str, message_type: type) -> None:
        if topic not in self._publishers:
            profile = {"tf": qos.TF, "tf_static": qos.TF_STATIC}.get(topic, self._profile)
            self._publishers[topic] = self._session.node.create_publisher(
                message_type, topic, profile
            )

    def is_heard(self) -> bool:
        """Whether each of its topics has a subscriber."""
        return all(publisher.get_subscription_count() for publisher in self._publishers.values())

    def publish(self, topic: str, message: Any) -> None:
        self.advertise(topic, type(message))
        self._publishers[topic].publish(message)

    def unplug(self) -> None:
        while self._publishers:
            self._session.node.destroy_publisher(self._publishers.popitem()[1])

    def send_pose(self, header: Header, parent: str, matrix: Array, topic: str = "tf") -> None:
        """Say where the header's frame was in `parent`."""
        in_parent = Header(stamp=header.stamp, frame_id=parent)
        transform = make.transform(in_parent, header.frame_id, matrix)
        self.publish(topic, TFMessage(transforms=[transform]))

    def send_depth(self, header: Header, pixels: Array, camera: Pinhole) -> None:
        """Whole numbers are millimetres, and floats are metres."""
        self.publish("camera_info", camera_info(header, camera))
        self.publish("depth", depth_image(header, pixels))

    def send_image(self, header: Header, pixels: Array, camera: Pinhole | None = None) -> None:
        """Monochrome or BGR pixels, after their calibration if there is one."""
        if camera is not None:
            self.publish("camera_info", camera_info(header, camera))
        self.publish("image", make.image(header, pixels, "mono8" if pixels.ndim == 2 else "bgr8"))

    def exchange(self, send: Callable[[Header], object], answers: list[Any]) -> Any:
        """The answer to a frame, which is sent again if it went out before the node listened."""
        stamps = []

        def answer() -> Any:
            return next((found for found in answers if found.header.stamp in stamps), None)

        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            header = self.header()
            stamps.append(header.stamp)
            send(header)
            if self._session.holds_within(answer, _RESEND_SECONDS):
                return answer()
        raise self._session.gave_up("the answer to a frame")


def depth_image(header: Header, pixels: Array) -> Image:
    return make.image(header, pixels, "16UC1" if pixels.dtype == np.uint16 else "32FC1")
