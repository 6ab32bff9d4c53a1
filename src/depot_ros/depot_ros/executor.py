"""An executor that keeps out of a detector's way while it works on a frame."""

from __future__ import annotations

from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.subscription import Subscription
from rclpy.waitable import Waitable

from depot_ros.detector_node import DetectorNode


class YieldingExecutor(SingleThreadedExecutor):
    """Taking a message in Python costs the worker its turn at the interpreter.

    So topics of which only the newest message counts (frames, calibrations and /clock) are left
    to DDS meanwhile, which keeps that one for nothing. TF, services and timers never wait.
    """

    def __init__(self, node: DetectorNode[Any, Any]) -> None:
        super().__init__()
        self._detector = node
        self.add_node(node)

    def can_execute(self, entity: Any) -> bool:
        is_newest_only = isinstance(entity, Subscription) and entity.qos_profile.depth == 1
        # Fast DDS ends a wait for a subscription's events whenever it has data, taken or not.
        if (is_newest_only or isinstance(entity, Waitable)) and self._detector.is_absorbed():
            return False
        return bool(super().can_execute(entity))
