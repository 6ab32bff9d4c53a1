"""Each detector's launch arguments, and the processes that they start."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Mapping

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from depot_bringup.robot import CONFIG, ROBOT_ARGUMENTS, Robot, declare
from depot_core.errors import SettingsError
from depot_core.files import read_yaml
from depot_core.mount import read_mount

CALIBRATION = "calibration"


@dataclass(frozen=True)
class Detector:
    """Its node is named after its package, and its files in config/ after its kind."""

    kind: str
    package: str
    topics: Mapping[str, str]
    """What each of its inputs means."""
    files: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """Arguments that name a file: the setting that each overrides, and its meaning."""

    def arguments(self, params_file: str | None = None) -> dict[str, tuple[str, str]]:
        """Each one's default and meaning. `params_file` names another default in config/."""
        parameters = CONFIG / (params_file or f"{self.kind}.yaml")
        return {
            **ROBOT_ARGUMENTS,
            "params_file": (str(parameters), "The node's parameters."),
            "autostart": ("true", "Configure and activate at once."),
            "rviz": ("false", "Open RViz."),
            "camera": ("", f"A preset of topics and settings: {', '.join(self._presets())}."),
            **{
                topic: ("", f"{meaning} By default the preset's topic, or else `{topic}`.")
                for topic, meaning in self.topics.items()
            },
            **{name: ("", meaning) for name, (_, meaning) in self.files.items()},
        }

    def nodes(self, robot: Robot, managed: bool = False) -> list[Node]:
        """The detector, and RViz if asked. A managed one leaves its start to a manager."""
        preset = self._preset(robot.text("camera"))
        topics = {
            name: robot.text(name) or preset["topics"].get(name, name) for name in self.topics
        }
        # As arguments, a preset's settings come before those of the file, which so wins.
        settings = [f"{name}:={value}" for name, value in preset["settings"].items()]
        autostart = robot.flag("autostart") and not managed
        files = {own: robot.file(name) for name, (own, _) in self.files.items() if robot.text(name)}
        nodes = [
            robot.node(
                self.package,
                f"{self.kind}_node",
                [robot.file("params_file"), {"autostart": autostart, **files}],
                topics,
                name=self.package,
                ros_arguments=[word for setting in settings for word in ("--param", setting)],
            )
        ]
        if robot.flag("rviz"):
            layout = ["--display-config", str(CONFIG / f"{self.kind}.rviz")]
            nodes.append(robot.node("rviz2", "rviz2", topics=topics, arguments=layout))
        return nodes

    def launch_description(self) -> LaunchDescription:
        """All of a launch file for this detector alone."""

        def start(context: LaunchContext) -> list[Node]:
            robot = Robot(context)
            return self.nodes(robot) + (mount_publisher(robot) if CALIBRATION in self.files else [])

        return LaunchDescription([*declare(self.arguments()), OpaqueFunction(function=start)])

    def _presets(self) -> dict[str, Any]:
        """Those of the cameras that publish what this detector reads."""
        cameras: Any = read_yaml(CONFIG / "cameras.yaml", SettingsError)
        return {
            name: preset
            for name, preset in cameras.items()
            if preset["topics"].keys() <= self.topics.keys()
        }

    def _preset(self, camera: str) -> dict[str, Any]:
        presets = self._presets()
        if camera and camera not in presets:
            raise SettingsError(f"camera must be one of {', '.join(presets)}, not '{camera}'")
        return {"topics": {}, "settings": {}, **presets.get(camera, {})}


def mount_publisher(robot: Robot) -> list[Node]:
    """Puts the file that the `calibration` argument names, if any, on /tf_static."""
    if not robot.text(CALIBRATION):
        return []
    calibration = robot.file(CALIBRATION)
    read_mount(calibration)  # A bad file stops the launch, and not just one of its nodes.
    return [robot.node("depot_ros", "mount_publisher", [{"calibration": calibration}])]


PALLET = Detector(
    "pallet",
    "pallet_perception",
    {
        "depth": "Depth images: sensor_msgs/Image, or compressedDepth.",
        "camera_info": "The calibration of the depth images.",
        "points": "A PointCloud2, used while no depth images come.",
    },
)
WAYBILL = Detector(
    "waybill",
    "waybill_sorter",
    {
        "image": "Colour or monochrome images: sensor_msgs/Image, or compressed.",
        "camera_info": "The calibration of the images, if there is one.",
        "trigger": "The photo-eye, if there is one.",
        "belt_speed": "The belt's speed, if it is measured.",
    },
    {
        "routes": ("routes", "The routing table, CSV or XLSX."),
        CALIBRATION: ("belt_plane", "The file from `depot calibrate waybill`. It goes on TF too."),
    },
)
DETECTORS = {detector.kind: detector for detector in (PALLET, WAYBILL)}
