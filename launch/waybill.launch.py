"""Start the waybill node, and RViz if asked."""

from launch import LaunchDescription

from depot_bringup.detectors import WAYBILL


def generate_launch_description() -> LaunchDescription:
    return WAYBILL.launch_description()
