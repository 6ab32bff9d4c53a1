"""Start a forklift's pallet node, its camera's mount and Nav2's docking server."""

from __future__ import annotations

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from depot_bringup import nav2
from depot_bringup.detectors import PALLET, mount_publisher
from depot_bringup.robot import Robot, declare

ARGUMENTS = {
    **PALLET.arguments(params_file="forklift.yaml"),
    **nav2.NAV2_ARGUMENTS,
    "calibration": ("", "This robot's file from `depot calibrate`, to publish on /tf_static."),
}


def start(context: LaunchContext) -> list[Action]:
    robot = Robot(context)
    with_nav2 = nav2.is_wanted(robot)
    actions = PALLET.nodes(robot, managed=with_nav2) + mount_publisher(robot)
    if with_nav2:
        actions += [nav2.manager(robot, "perception", [PALLET.package]), *nav2.docking(robot)]
    return actions


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare(ARGUMENTS), OpaqueFunction(function=start)])
