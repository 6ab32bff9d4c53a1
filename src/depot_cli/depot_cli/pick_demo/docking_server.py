"""Serves `dock_robot` for the simulated truck, under the docking server's rules."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.task import Future

from depot_core.arrays import Array
from depot_core.messages import stamp_seconds
from depot_core.transforms import matrix_of
from depot_ros import qos
from depot_sim.docking.server import Approach, DockingFailedError
from depot_sim.docking.truck import Truck
from pallet_perception.docking_action import DockRobot
from pallet_perception.messages import DOCK_POSE
from pallet_perception.nav2 import DockingParameters


class SimulatedDockingServer:
    """It knows the truck's odometry and `detected_dock_pose`, and nothing of the truth."""

    def __init__(self, node: Node, truck: Truck, parameters: DockingParameters) -> None:
        self._truck, self._parameters = truck, parameters
        self.detection: tuple[float, Array] | None = None
        self.goals = 0
        self._handle: Any = None
        self._approach: Approach | None = None
        self._outcome = Future()
        node.create_subscription(PoseStamped, DOCK_POSE, self._keep, qos.NEWEST)
        self._server = ActionServer(
            node,
            DockRobot,
            "dock_robot",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    @property
    def is_driving(self) -> bool:
        return self._handle is not None

    def close(self) -> None:
        self._server.destroy()

    def control(self, now: float) -> None:
        """One turn of the control loop."""
        if self._handle is None:
            return
        self._approach = self._approach or Approach(self._parameters, now)
        if self._handle.is_cancel_requested:
            self._end(self._handle.canceled, success=False)
            return
        try:
            command = self._approach.command(now, self._truck.odometry, self.detection)
        except DockingFailedError:
            self._end(self._handle.abort, success=False)
            return
        if command is None:
            self._end(self._handle.succeed, success=True)
        else:
            self._truck.drive(*command)

    def _end(self, report: Any, success: bool) -> None:
        self._truck.drive(0, 0)
        report()
        self._handle = self._approach = None
        self._outcome.set_result(DockRobot.Result(success=success))

    async def _execute(self, handle: Any) -> Any:
        self.goals += 1
        self._handle, self._outcome = handle, Future()
        return await self._outcome

    def _keep(self, message: PoseStamped) -> None:
        pose = matrix_of(message.pose.position, message.pose.orientation)
        self.detection = stamp_seconds(message.header.stamp), pose
