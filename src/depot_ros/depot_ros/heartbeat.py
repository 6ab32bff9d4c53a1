"""Our half of a bond with Nav2's lifecycle manager."""

from __future__ import annotations

import uuid

from bond.msg import Status
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from depot_ros import qos

PERIOD_SECONDS = 0.1
# What Nav2's own nodes announce. The manager goes by its `bond_timeout`.
_TIMEOUT_SECONDS = 4.0


class Heartbeat:
    """It only sends, so the node works the same with no manager, or after one has gone."""

    def __init__(self, node: Node) -> None:
        # Advertised from the start, as the manager waits only 2 s for the first beat.
        self._publisher = node.create_publisher(Status, "bond", qos.RESULTS)
        self._clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._status = Status(
            id=node.get_name(), heartbeat_period=PERIOD_SECONDS, heartbeat_timeout=_TIMEOUT_SECONDS
        )

    def start(self) -> None:
        self._status.instance_id, self._status.active = str(uuid.uuid4()), True
        self.beat()

    def beat(self) -> None:
        self._status.header.stamp = self._clock.now().to_msg()
        self._publisher.publish(self._status)

    def stop(self) -> None:
        """Tell the manager at once, so that it need not wait for its timeout."""
        self._status.active = False
        self.beat()
