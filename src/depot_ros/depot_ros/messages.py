"""The message maker that makes rclpy's messages."""

from __future__ import annotations

import functools
import importlib
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from depot_core.arrays import Array
from depot_core.message_maker import MessageMaker


@functools.lru_cache(maxsize=None)
def _type_named(name: str) -> Any:
    package, message = name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), message)


make = MessageMaker(_type_named)


def bgr_pixels(message: Image) -> Array:
    """The picture in a debug image."""
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)
