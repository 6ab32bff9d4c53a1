"""A topic of decisions that a machine acts on, of which none may be lost."""

from __future__ import annotations

from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node

from depot_ros import qos

_LONGEST_WAIT = Duration(seconds=1)


class DecisionTopic:
    """Any thread may publish."""

    def __init__(self, node: Node, topic: str, message_type: type) -> None:
        self._publisher = node.create_publisher(message_type, topic, qos.DECISIONS)

    def publish(self, message: Any) -> None:
        self._publisher.publish(message)

    def flush(self) -> None:
        """Wait until every subscriber has them all, since the process may be about to end."""
        self._publisher.wait_for_all_acked(_LONGEST_WAIT)
