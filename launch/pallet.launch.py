"""Start the pallet node, and RViz if asked."""

import os
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_context import LaunchContext
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from depot_ros.dds import profile_variables
from depot_ros.names import PER_ROBOT_REMAPPINGS

CONFIG = Path(get_package_share_directory("depot_bringup"), "config")
TOPICS = {
    "depth": "Depth images: sensor_msgs/Image, or compressedDepth.",
    "camera_info": "The calibration of the depth images.",
    "points": "A PointCloud2, used while no depth images come.",
}
OPTIONS = {
    "namespace": ("", "The robot's namespace. TF and diagnostics move into it too."),
    "use_sim_time": ("false", "Follow /clock."),
    "params_file": (str(CONFIG / "pallet.yaml"), "The node's parameters."),
    "autostart": ("true", "Configure and activate at once. False under a lifecycle manager."),
    "rviz": ("false", "Open RViz."),
}


def require_params_file(context: LaunchContext) -> None:
    """launch_ros only warns of a missing file, and the node would run on its defaults."""
    path = Path(LaunchConfiguration("params_file").perform(context))
    if not path.is_file():
        raise FileNotFoundError(f"params_file {path} does not exist")


def flag(name: str) -> dict:
    return {name: ParameterValue(LaunchConfiguration(name), value_type=bool)}


def generate_launch_description() -> LaunchDescription:
    arguments = {**OPTIONS, **{topic: (topic, meaning) for topic, meaning in TOPICS.items()}}
    shared = {
        "namespace": LaunchConfiguration("namespace"),
        "remappings": [
            *PER_ROBOT_REMAPPINGS,
            *((topic, LaunchConfiguration(topic)) for topic in TOPICS),
        ],
        "additional_env": profile_variables(os.environ),
        "output": "screen",
    }
    detector = Node(
        package="pallet_perception",
        executable="pallet_node",
        name="pallet_perception",
        parameters=[LaunchConfiguration("params_file"), flag("use_sim_time"), flag("autostart")],
        **shared,
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["--display-config", str(CONFIG / "pallet.rviz")],
        parameters=[flag("use_sim_time")],
        condition=IfCondition(LaunchConfiguration("rviz")),
        **shared,
    )
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in arguments.items()
    ]
    check = OpaqueFunction(function=require_params_file)
    return LaunchDescription([*declarations, check, detector, rviz])
