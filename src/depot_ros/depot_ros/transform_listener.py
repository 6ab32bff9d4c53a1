"""Keeps a transform tree filled from /tf and /tf_static."""

from __future__ import annotations

import threading
import time
from functools import partial
from typing import Callable

from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from depot_core.arrays import Array
from depot_core.transforms import ExtrapolationError, TransformError, TransformTree
from depot_ros import names, qos

_MISSES_BEFORE_GIVING_UP = 3
_MISSES_BETWEEN_RETRIES = 30


class TransformListener:
    """Filled by the executor, and read by the worker."""

    def __init__(self, node: Node, is_own: Callable[[str], bool]) -> None:
        """`is_own` picks out the node's own frames, which it has no need to look up."""
        self._node = node
        self._is_own = is_own
        self.tree = TransformTree()
        self._arrived = threading.Condition()
        self._misses = 0
        for topic, profile, static in (
            (names.TF, qos.TF, False),
            (names.TF_STATIC, qos.TF_STATIC, True),
        ):
            node.create_subscription(TFMessage, topic, partial(self._receive, static), profile)

    def wait_for(self, target: str, source: str, stamp: float | None, timeout: float) -> Array:
        """A look-up with time for odometry that runs a little behind the camera."""
        # Waiting on every frame for odometry that has stopped would halve the frame rate.
        patient = (
            self._misses < _MISSES_BEFORE_GIVING_UP or self._misses % _MISSES_BETWEEN_RETRIES == 0
        )
        deadline = time.monotonic() + (timeout if patient else 0.0)
        with self._arrived:
            while True:
                try:
                    matrix = self.tree.lookup(target, source, stamp)
                except ExtrapolationError:
                    left = deadline - time.monotonic()
                    if left <= 0:
                        self._misses += 1
                        raise
                    self._arrived.wait(left)
                else:
                    self._misses = 0
                    return matrix

    def _receive(self, static: bool, message: TFMessage) -> None:
        restarts = self.tree.restarts
        for transform in message.transforms:
            if self._is_own(transform.child_frame_id):
                continue
            try:
                self.tree.add(transform, static)
            except TransformError as error:
                self._node.get_logger().warning(f"Ignored: {error}", throttle_duration_sec=5.0)
        if self.tree.restarts != restarts:
            self._node.get_logger().info("Time jumped back: forgetting past transforms")
        with self._arrived:
            self._arrived.notify_all()
