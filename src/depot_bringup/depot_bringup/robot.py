"""The arguments that every launch file takes, and nodes that obey them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Mapping, Sequence

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from depot_core.errors import SettingsError
from depot_ros.dds import profile_variables
from depot_ros.names import PER_ROBOT_REMAPPINGS

CONFIG = Path(get_package_share_directory("depot_bringup"), "config")

ROBOT_ARGUMENTS = {
    "namespace": ("", "The robot's namespace. TF and diagnostics move into it too."),
    "use_sim_time": ("false", "Follow /clock."),
}


def declare(arguments: Mapping[str, tuple[str, str]]) -> list[DeclareLaunchArgument]:
    """From each name's default and meaning."""
    return [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in arguments.items()
    ]


class Robot:
    """The arguments' values in one launch. Make it in an OpaqueFunction."""

    def __init__(self, context: LaunchContext) -> None:
        self._context = context

    def text(self, argument: str) -> str:
        return str(LaunchConfiguration(argument).perform(self._context))

    def flag(self, argument: str) -> bool:
        return bool(IfCondition(LaunchConfiguration(argument)).evaluate(self._context))

    def file(self, argument: str) -> str:
        """launch_ros only warns of a missing file, and the node would run on its defaults."""
        path = Path(self.text(argument)).expanduser()
        if not path.is_file():
            raise SettingsError(f"{argument} {path} does not exist")
        return str(path.resolve())

    def node(
        self,
        package: str,
        executable: str,
        parameters: Sequence[str | Mapping[str, object]] = (),
        topics: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Node:
        """A node in the robot's namespace and on its clock. Later parameters win."""
        return Node(
            package=package,
            executable=executable,
            namespace=self.text("namespace"),
            parameters=[*parameters, {"use_sim_time": self.flag("use_sim_time")}],
            remappings=[*PER_ROBOT_REMAPPINGS, *(topics or {}).items()],
            additional_env=profile_variables(os.environ),
            output="screen",
            **options,
        )
