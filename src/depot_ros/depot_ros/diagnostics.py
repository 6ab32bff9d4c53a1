"""Publishes a node's status: once a second, and at once when its level changes."""

from __future__ import annotations

import math
import time
from typing import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from depot_ros import names, qos

_PERIOD_SECONDS = 1.0


class DiagnosticsPublisher:
    """One status, named after the node."""

    def __init__(self, node: Node, values: Callable[[], dict[str, str]]) -> None:
        self._node = node
        self._values = values
        self._publisher = node.create_publisher(DiagnosticArray, names.DIAGNOSTICS, qos.RESULTS)
        self._level: bytes | None = None
        self._published_at = -math.inf

    def update(self, level: bytes, reason: str, hardware_id: str) -> None:
        if level == self._level and time.monotonic() - self._published_at < _PERIOD_SECONDS:
            return
        self._level, self._published_at = level, time.monotonic()
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=reason,
            hardware_id=hardware_id,
            values=[KeyValue(key=key, value=value) for key, value in self._values().items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
