"""A node's camera: its subscriptions, and how their messages become frames."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from typing import Any, Callable, Generic, TypeVar

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from depot_core.calibration import Calibration
from depot_core.errors import NoCalibrationError
from depot_core.frame import DepthFrame, ImageFrame
from depot_core.image_input import placed_image
from depot_core.placed_depth import placed_depth
from depot_core.placement import Place, Placement
from depot_core.settings import DepthSettings
from depot_ros.followed_topic import FollowedTopic, Form

Frame = TypeVar("Frame")

_IMAGES_PREFERRED_FOR_SECONDS = 1.0


class CameraInput(ABC, Generic[Frame]):
    """Subscribed from activation to deactivation, so that an idle node costs a camera nothing."""

    def __init__(self, node: Node) -> None:
        self._info: CameraInfo | None = None
        self._info_topic = FollowedTopic(node, "camera_info", [Form(CameraInfo)], self._keep_info)
        self.frame_topics: list[FollowedTopic] = []
        self.other_topics = [self._info_topic]
        """A node may add sensors of its own, which are then followed and closed alike."""

    @abstractmethod
    def decode(self, message: Any, settings: Any, place: Place) -> tuple[Frame, Placement]:
        """The frame in a message, and where it was taken. Runs on the worker."""

    def follow(self) -> None:
        for topic in (*self.other_topics, *self.frame_topics):
            topic.follow()

    def close(self) -> None:
        for topic in (*self.other_topics, *self.frame_topics):
            topic.close()

    def calibration(self) -> Calibration:
        if self._info is None:
            raise NoCalibrationError(f"no calibration has come on {self._info_topic.name}")
        return Calibration.from_camera_info(self._info)

    def _keep_info(self, message: CameraInfo) -> None:
        self._info = message


class ImageInput(CameraInput[ImageFrame]):
    """`image` from a colour or monochrome camera, with `camera_info` if there is one."""

    def __init__(self, node: Node, receive: Callable[[Any], None]) -> None:
        super().__init__(node)
        images = [Form(Image), Form(CompressedImage), Form(CompressedImage, "/compressed")]
        self.frame_topics = [FollowedTopic(node, "image", images, receive)]

    def decode(self, message: Any, settings: Any, place: Place) -> tuple[ImageFrame, Placement]:
        return placed_image(message, self.calibration, settings, place)


class DepthInput(CameraInput[DepthFrame]):
    """`depth` with `camera_info`, or `points`."""

    def __init__(self, node: Node, receive: Callable[[Any], None]) -> None:
        super().__init__(node)
        self._receive = receive
        self._last_image_at = -math.inf
        images = [Form(Image), Form(CompressedImage), Form(CompressedImage, "/compressedDepth")]
        self.frame_topics = [
            FollowedTopic(node, "depth", images, self._receive_image),
            FollowedTopic(node, "points", [Form(PointCloud2)], self._receive_cloud),
        ]

    def decode(
        self, message: Any, settings: DepthSettings, place: Place
    ) -> tuple[DepthFrame, Placement]:
        return placed_depth(message, self.calibration, settings, place)

    def _receive_image(self, message: Image | CompressedImage) -> None:
        if self._info is not None:
            self._last_image_at = time.monotonic()
        self._receive(message)

    def _receive_cloud(self, message: PointCloud2) -> None:
        # A camera that sends both sends each view twice.
        if time.monotonic() - self._last_image_at > _IMAGES_PREFERRED_FOR_SECONDS:
            self._receive(message)
