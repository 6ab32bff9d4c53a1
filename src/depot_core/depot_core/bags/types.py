"""The message types that are known without ROS."""

from __future__ import annotations

import functools
from typing import Any

from rosbags.typesys import Stores, get_typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"


@functools.lru_cache(maxsize=None)
def standard_types() -> Any:
    """Humble's types, as a rosbags type store. Those of cameras and TF are every release's."""
    return get_typestore(Stores.ROS2_HUMBLE)


@functools.lru_cache(maxsize=None)
def later_types() -> Any:
    """Those of the releases after Humble, in which sensor_msgs/Range has another field."""
    return get_typestore(Stores.ROS2_IRON)
