"""A short-lived node that asks a running robot how it is set up."""

from __future__ import annotations

import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Iterator, TypeVar

import rclpy
from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.settings import Settings
from depot_core.transforms import TransformError
from depot_ros.run import ros_until_signal
from depot_ros.transform_listener import TransformListener

_Settings = TypeVar("_Settings", bound=Settings)

_POLL_SECONDS = 0.1
_DISCOVERY_SECONDS = 3.0
_REMINDER_SECONDS = 5.0


class Survey(Node):
    """Each question waits for as long as it takes, and says now and then what it waits for."""

    def __init__(self, name: str, is_stopped: Callable[[], bool]) -> None:
        super().__init__(name)
        self._is_stopped = is_stopped
        self._discovered_at = time.monotonic() + _DISCOVERY_SECONDS
        self._transforms = TransformListener(self, is_own=lambda _: False).tree

    def settings_of(self, node: str, kind: type[_Settings]) -> _Settings:
        """Another node's values, wherever they came from. Raises SettingsError for a bad one."""
        names = [declared.name for declared in kind.declarations()]
        client = self.create_client(GetParameters, f"{node}/get_parameters")
        awaited = f"the parameters of '{node}'"
        self._wait(client.service_is_ready, awaited)
        values: list[Any] = []

        def is_answered() -> bool:
            # Asked again, since a node that has only just started can lose a request.
            answer = client.call_async(GetParameters.Request(names=names))
            rclpy.spin_until_future_complete(self, answer, timeout_sec=1.0)
            values.extend(answer.result().values if answer.done() else ())
            return bool(values)

        self._wait(is_answered, awaited)
        return kind().updated(dict(zip(names, map(parameter_value_to_python, values))))

    def transform(self, target: str, source: str) -> Array:
        """The latest 4x4 matrix that takes points from `source` to `target`."""

        def is_known() -> bool:
            try:
                self._transforms.lookup(target, source, None)
            except TransformError:
                return False
            return True

        self._wait(is_known, f"a transform from '{target}' to '{source}'")
        return self._transforms.lookup(target, source, None)

    def has_neighbour(self, name: str) -> bool:
        """Whether a node of that name is in this namespace."""
        self._wait(lambda: time.monotonic() > self._discovered_at, "discovery")
        return (name, self.get_namespace()) in self.get_node_names_and_namespaces()

    def _wait(self, is_done: Callable[[], bool], what: str) -> None:
        reminded_at = time.monotonic()
        while not is_done():
            if self._is_stopped():
                raise KeyboardInterrupt
            if time.monotonic() - reminded_at > _REMINDER_SECONDS:
                self.get_logger().warning(f"Waiting for {what}")
                reminded_at = time.monotonic()
            rclpy.spin_once(self, timeout_sec=_POLL_SECONDS)


@contextmanager
def open_survey(name: str) -> Iterator[Survey]:
    """A signal leaves the block early, and is no error."""
    with ros_until_signal() as stop, suppress(KeyboardInterrupt):
        yield Survey(name, stop.is_set)


def prefix_of(package: str) -> Path:
    """Where a ROS package is installed."""
    try:
        return Path(get_package_prefix(package))
    except PackageNotFoundError:
        raise DepotError(f"the ROS package {package} is not installed") from None
