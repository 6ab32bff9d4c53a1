"""Nav2's part of a forklift's launch: the docking server and the lifecycle managers."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any, Sequence

from ament_index_python.packages import get_packages_with_prefixes
from launch import Action, LaunchContext
from launch.actions import RegisterEventHandler
from launch.event_handlers import OnProcessExit, OnShutdown
from launch.logging import get_logger
from launch_ros.actions import Node

from depot_bringup.robot import Robot
from depot_core.errors import SettingsError
from pallet_perception.docking_server import SERVER_NAME

_DOCKING, _MANAGER = "opennav_docking", "nav2_lifecycle_manager"

NAV2_ARGUMENTS = {
    "nav2": (
        "auto",
        "Start Nav2's docking server and managers: true, false, or auto: if installed.",
    ),
    "cmd_vel": (
        "cmd_vel_nav",
        "Where the docking server steers. The default leads through Nav2's collision monitor.",
    ),
    "costmap": ("local_costmap", "The costmap in which it checks its path, or `none`."),
}


def is_wanted(robot: Robot) -> bool:
    """Whether to start Nav2's nodes. It is an error to insist on them when they are missing."""
    is_optional = robot.text("nav2") == "auto"
    if not is_optional and not robot.flag("nav2"):
        return False
    missing = [name for name in (_DOCKING, _MANAGER) if name not in get_packages_with_prefixes()]
    if not missing:
        return True
    distribution = os.environ.get("ROS_DISTRO", "$ROS_DISTRO")
    debs = " ".join(f"ros-{distribution}-{name.replace('_', '-')}" for name in missing)
    problem = f"Nav2 lacks {' and '.join(missing)}: install {debs}, or launch with nav2:=false"
    if not is_optional:
        raise SettingsError(problem)
    get_logger("forklift").warning(f"{problem}. Starting perception alone, with no docking server.")
    return False


def manager(robot: Robot, group: str, nodes: Sequence[str]) -> Node:
    """One broken bond resets all of a manager's nodes, so each group has its own."""
    parameters = {"node_names": list(nodes), "autostart": robot.flag("autostart")}
    return robot.node(
        _MANAGER, "lifecycle_manager", [parameters], name=f"lifecycle_manager_{group}"
    )


def docking(robot: Robot) -> list[Action]:
    """The server reads its offsets only once, so it starts after they have been worked out."""
    folder = tempfile.TemporaryDirectory(prefix="depot-")
    derived = str(Path(folder.name, "docking_server.yaml"))
    derive = robot.node(
        "pallet_perception",
        "docking_parameters",
        arguments=["--costmap", robot.text("costmap"), "--for-launch", derived],
    )
    server = robot.node(
        _DOCKING,
        _DOCKING,
        [derived, robot.file("params_file")],
        {"cmd_vel": robot.text("cmd_vel")},
        name=SERVER_NAME,
    )

    def start_server(ended: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        if ended.returncode or not Path(derived).exists():
            get_logger("forklift").error("No docking server was started, for the reason above.")
            return []
        get_logger("forklift").info(f"The docking server steers on '{robot.text('cmd_vel')}'.")
        return [server, manager(robot, "docking", [SERVER_NAME])]

    return [
        RegisterEventHandler(OnProcessExit(target_action=derive, on_exit=start_server)),
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())),
        derive,
    ]
