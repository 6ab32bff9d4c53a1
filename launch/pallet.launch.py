"""Start the pallet node, and RViz if asked."""

from launch import LaunchDescription

from depot_bringup.detectors import PALLET


def generate_launch_description() -> LaunchDescription:
    return PALLET.launch_description()
