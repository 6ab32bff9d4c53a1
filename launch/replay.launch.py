"""Play a bag's sensors and TF to a live detector, in a ROS domain of their own."""

from __future__ import annotations

import atexit
import os
import sys
from contextlib import ExitStack

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import ExecuteProcess, LogInfo, OpaqueFunction, Shutdown

from depot_bringup.detectors import DETECTORS, PALLET, WAYBILL
from depot_bringup.robot import Robot, declare
from depot_core.errors import SettingsError
from depot_ros.live.replay_domain import replay_domain

ARGUMENTS = {
    "kind": (PALLET.kind, f"The detector: {', '.join(DETECTORS)}."),
    "bag": ("", "A rosbag2 folder, an MCAP or SQLite file, or a ROS 1 bag."),
    "domain": ("", "A ROS domain to play in. By default an idle one, on this machine only."),
    "rate": ("1.0", "How many times as fast as it was recorded."),
    **WAYBILL.arguments(),
    **PALLET.arguments(),
    "calibration": ("", "A file from `depot calibrate`, in place of the recorded mount."),
    "params_file": ("", "The node's parameters. By default its file in config/."),
    "camera": ("", "A preset of settings, as in the detector's own launch file."),
    "use_sim_time": ("true", "Follow the bag's clock."),
    "depth": ("", "The bag's topic of depth images, if it is not found."),
    "points": ("", "The bag's topic of clouds, to be played instead."),
    "image": ("", "The bag's topic of colour or monochrome images, if it is not found."),
    "camera_info": ("", "The bag's CameraInfo topic, if it is not found."),
    "trigger": ("", "The bag's topic of the photo-eye, if it is not found."),
    "belt_speed": ("", "The bag's topic of the belt's speed, if it is not found."),
    "tf_namespace": ("", "The namespace of the bag's TF, if it is not found."),
}
PLAYER_OPTIONS = {
    "namespace": "--namespace",
    "rate": "--rate",
    "calibration": "--calibration",
    "depth": "--topic",
    "points": "--topic",
    "image": "--topic",
    "camera_info": "--info-topic",
    "trigger": "--trigger-topic",
    "belt_speed": "--speed-topic",
    "tf_namespace": "--tf-namespace",
}


def start(context: LaunchContext) -> list[Action]:
    robot = Robot(context)
    if not robot.text("bag"):
        raise SettingsError("name the recording, as in bag:=dock.mcap")
    if robot.text("kind") not in DETECTORS:
        kinds = ", ".join(DETECTORS)
        raise SettingsError(f"kind must be one of {kinds}, not '{robot.text('kind')}'")
    detector = DETECTORS[robot.text("kind")]
    if not robot.text("params_file"):
        context.launch_configurations["params_file"], _ = detector.arguments()["params_file"]
    # Every process that starts from here on inherits the domain.
    claim = ExitStack()
    atexit.register(claim.close)
    way_in = claim.enter_context(replay_domain(robot.text("domain") or None))
    player = [sys.executable, "-m", "depot_cli", "replay", detector.kind, robot.text("bag")]
    player += ["--publish", "--domain", os.environ["ROS_DOMAIN_ID"]]
    player += ["--config", robot.file("params_file")]
    for argument, option in PLAYER_OPTIONS.items():
        player += [option, robot.text(argument)] if robot.text(argument) else []
    # The player publishes on the node's own names, whatever the bag's or a preset's are.
    context.launch_configurations.update({topic: topic for topic in detector.topics})
    # RViz stays open on the last frame.
    at_end = [] if robot.flag("rviz") else [Shutdown(reason="the player has ended")]
    return [
        LogInfo(msg=f"To join this replay from another shell: {way_in}"),
        *detector.nodes(robot),
        ExecuteProcess(cmd=player, name="bag_player", output="screen", on_exit=at_end),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare(ARGUMENTS), OpaqueFunction(function=start)])
