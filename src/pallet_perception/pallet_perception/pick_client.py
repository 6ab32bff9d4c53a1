"""An example of a whole pick: select, let Nav2 line up, drive in, lift and withdraw.

Copy it and make it your truck's. It watches nothing but the pallet: keep your safety scanners on.
"""

from __future__ import annotations

import math
import sys
import time
from typing import Any, Callable

from depot_msgs.msg import PickStatus
from depot_msgs.srv import SelectTarget
from geometry_msgs.msg import Twist
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from depot_core.errors import DepotError
from depot_core.messages import stamp_seconds
from depot_core.transforms import TransformError
from depot_ros import parameters, qos
from depot_ros.run import ros_until_signal
from depot_ros.transform_listener import TransformListener
from pallet_perception.docking_action import DockRobot
from pallet_perception.pick_client_settings import PickClientSettings

_START_SECONDS = 30.0
_SILENCE_SECONDS = 0.2
_PATIENCE_SECONDS = 5.0
_MAST_SECONDS = 60.0
_CURED_BY_MOVING = (
    PickStatus.WRONG_HEIGHT,
    PickStatus.NOT_LINED_UP,
    PickStatus.POCKET_NOT_SEEN,
    PickStatus.READY,
)
_TINES_ABOVE_BASE = 0.08
_NEAREST_UNDER_NAV2 = 0.1
_RUN_UP = 1.2
_IN_VIEW, _ROOM_TO_TURN = math.radians(6), 1.6
_ON_LINE, _AT_HEIGHT = 0.004, 0.005
# Radians a second for each metre off line, and their limits: on the spot, and while going in.
_TURN_GAIN, _MOST_TURN, _MOST_TRIM = 0.6, 0.1, 0.01


class PickFailedError(DepotError):
    """The truck has been told to stop."""


class PickClient(Node):
    """Every loop takes one status at a time, so nothing moves on an old one."""

    def __init__(self, is_interrupted: Callable[[], object]) -> None:
        super().__init__("pick_client")
        parameters.declare(self, [PickClientSettings])
        self._settings = parameters.read(self, PickClientSettings)
        self._is_interrupted = is_interrupted
        self._status = PickStatus()
        self._height = math.nan
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self._transforms = TransformListener(self, is_own=lambda _: False)
        self._velocity = self.create_publisher(Twist, "cmd_vel", qos.NEWEST)
        self._mast = self.create_publisher(Float64, "fork_height_command", qos.NEWEST)
        self._select = self.create_client(SelectTarget, "pallet_perception/select_target")
        self._release = self.create_client(Trigger, "pallet_perception/release_target")
        self._dock = ActionClient(self, DockRobot, "dock_robot")
        self.create_subscription(PickStatus, "pallet_perception/status", self._keep, qos.NEWEST)

    def pick(self) -> None:
        self._connect()
        try:
            target = self._select_target()
            self._line_up(target)
            self._enter()
            self._lift_and_withdraw()
        except DepotError:
            self._drive(0, 0)
            # With no target there is no dock pose, so Nav2 stops even if it missed the cancel.
            self._spinner.spin_until_future_complete(self._release.call_async(Trigger.Request()), 1)
            raise

    def _connect(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        for name, is_ready in (
            ("the pallet node", self._select.service_is_ready),
            ("the docking server", self._dock.server_is_ready),
            ("a status from the pallet node", lambda: self._status.reason),
            ("the forks' height", lambda: not math.isnan(self._status.fork_height)),
        ):
            while not is_ready():
                if time.monotonic() > deadline or self._is_interrupted():
                    raise PickFailedError(f"gave up waiting for {name}")
                self._spinner.spin_once(0.05)
        self._height = self._status.fork_height

    def _select_target(self) -> Any:
        wanted = self._settings
        request = SelectTarget.Request(
            id=str(wanted.id) if wanted.id >= 0 else "",
            tolerance=wanted.tolerance,
            length=wanted.length,
        )
        request.expected.header.frame_id = wanted.frame
        place, turn = request.expected.pose.position, request.expected.pose.orientation
        place.x, place.y, place.z = wanted.x, wanted.y, wanted.z
        turn.z, turn.w = math.sin(wanted.yaw / 2), math.cos(wanted.yaw / 2)
        if wanted.frame:
            self._move_forks(wanted.z + _TINES_ABOVE_BASE)
            self._turn_to_look()
        deadline = self._now() + _PATIENCE_SECONDS
        while not (answer := self._await(self._select.call_async(request))).success:
            if self._now() > deadline:
                raise PickFailedError(answer.message)
        self._wait_until(lambda status: status.target_id == answer.id, "the target's status")
        self.get_logger().info(f"Selected pallet {answer.id}")
        return answer.pose

    def _turn_to_look(self) -> None:
        """A pallet at the picture's edge gets no pose. Close to one, the tips must not swing."""
        wanted, tree = self._settings, self._transforms.tree
        deadline = self._now() + 2 * _PATIENCE_SECONDS
        while self._now() < deadline:
            forks = self._next_status().header.frame_id
            try:
                x, y, _, _ = tree.lookup(forks, wanted.frame, None) @ (wanted.x, wanted.y, 0, 1)
            except TransformError:
                continue  # Selecting will say so, if it never comes.
            bearing = math.atan2(y, x)
            if abs(bearing) < _IN_VIEW or math.hypot(x, y) < _ROOM_TO_TURN:
                break
            self._drive(0, math.copysign(_MOST_TURN, bearing))
        self._drive(0, 0)

    def _line_up(self, target: Any) -> None:
        for attempt in range(self._settings.attempts):
            if attempt:
                self.get_logger().info(f"Backing off to try again: {self._status.reason}")
                self._back_out(_RUN_UP, self._approach_status)
            self._let_nav2_drive(target)
            if self._square_up():
                return
        raise PickFailedError(self._status.reason)

    def _let_nav2_drive(self, target: Any) -> None:
        goal = DockRobot.Goal(use_dock_id=False, dock_pose=target, navigate_to_staging_pose=False)
        handle = self._await(self._dock.send_goal_async(goal))
        if not handle.accepted:
            raise PickFailedError("the docking server refused the goal")
        result = handle.get_result_async()
        try:
            # Whether it succeeds does not matter: it judges neither the heading nor the pockets.
            while not result.done():
                if self._approach_status().insertion_depth > -_NEAREST_UNDER_NAV2:
                    break
        finally:
            if not result.done():
                handle.cancel_goal_async()
        self._await(result)

    def _square_up(self) -> bool:
        """Turn on the spot until the forks point at the pallet's centre. True if they may enter."""
        deadline = self._now() + 2 * _PATIENCE_SECONDS
        while abs((status := self._approach_status()).lateral_error) > _ON_LINE:
            if self._now() > deadline:
                break
            self._drive(0, _limited(_TURN_GAIN * status.lateral_error, _MOST_TURN))
        self._drive(0, 0)
        deadline = self._now() + 1
        while self._now() < deadline and not status.ok_to_enter:
            status = self._approach_status()
        return bool(status.ok_to_enter)

    def _enter(self) -> None:
        self.get_logger().info("Lined up: entering")
        while (status := self._next_status()).ok_to_enter:
            if status.state == PickStatus.APPROACHING:
                self._height = status.fork_height_needed
            # Slower at the end, so as not to overrun while braking.
            left = status.insertion_depth_needed - status.insertion_depth
            trim = _limited(_TURN_GAIN * status.lateral_error, _MOST_TRIM)
            self._drive(min(self._settings.speed, 0.04 + left), trim if left > 0.2 else 0)
        self._drive(0, 0)
        if status.state != PickStatus.INSERTED:
            raise PickFailedError(status.reason)

    def _lift_and_withdraw(self) -> None:
        self._move_forks(self._status.fork_height + self._settings.lift)
        self._carrying_status()
        self.get_logger().info(f"Carrying pallet {self._status.carried_id}")
        self._back_out(self._settings.withdraw, self._carrying_status)

    def _move_forks(self, height: float) -> None:
        self._height = height
        self._wait_until(
            lambda status: abs(status.fork_height - height) < _AT_HEIGHT, "the mast", _MAST_SECONDS
        )

    def _back_out(self, distance: float, checked_status: Callable[[], PickStatus]) -> None:
        deadline = self._now() + distance / self._settings.speed
        while self._now() < deadline:
            checked_status()
            self._drive(-self._settings.speed, 0)
        self._drive(0, 0)

    def _drive(self, towards_the_tips: float, turn_rate: float) -> None:
        command = Twist()
        command.linear.x = float(
            -towards_the_tips if self._status.forks_behind else towards_the_tips
        )
        command.angular.z = float(turn_rate)
        self._velocity.publish(command)

    def _approach_status(self) -> PickStatus:
        status = self._next_status()
        if status.reason_code not in _CURED_BY_MOVING:
            raise PickFailedError(status.reason)
        self._height = status.fork_height_needed
        return status

    def _carrying_status(self) -> PickStatus:
        if (status := self._next_status()).state != PickStatus.CARRYING:
            raise PickFailedError("the pallet is not on the forks")
        return status

    def _await(self, future: Any) -> Any:
        self._wait_until(lambda _: future.done(), "an answer")
        return future.result()

    def _wait_until(
        self, holds: Callable[[PickStatus], object], what: str, seconds: float = _PATIENCE_SECONDS
    ) -> None:
        deadline = self._now() + seconds
        while not holds(self._next_status()):
            if self._now() > deadline:
                raise PickFailedError(f"gave up waiting for {what}")

    def _next_status(self) -> PickStatus:
        self._mast.publish(Float64(data=self._height))
        last = self._status
        while self._status is last:
            self._spinner.spin_once(0.02)
            if self._is_interrupted():
                raise PickFailedError("interrupted")
            if self.get_clock().now().nanoseconds * 1e-9 - self._now() > _SILENCE_SECONDS:
                raise PickFailedError("the pallet node is silent")
        return self._status

    def _keep(self, status: PickStatus) -> None:
        self._status = status

    def _now(self) -> float:
        """The last status's time, since our own clock may not have heard /clock yet."""
        return stamp_seconds(self._status.header.stamp)


def _limited(value: float, most: float) -> float:
    return max(-most, min(value, most))


def main() -> None:
    """Exits with 0 once the pallet is carried and clear, and otherwise with the reason."""
    with ros_until_signal() as stop:
        try:
            PickClient(stop.is_set).pick()
        except DepotError as error:
            sys.exit(f"The pick failed: {error}")


if __name__ == "__main__":
    main()
