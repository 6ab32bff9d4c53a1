"""A node that puts a robot's calibration file on /tf_static."""

from __future__ import annotations

import sys

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from depot_core.errors import CalibrationError, DepotError
from depot_core.mount import read_mount
from depot_ros import names, qos
from depot_ros.messages import make
from depot_ros.run import ros_until_signal

_SPIN_SECONDS = 0.5


class MountPublisher(Node):
    """Publishes once, latched. Construction raises CalibrationError for a bad file."""

    def __init__(self) -> None:
        super().__init__("mount_publisher")
        descriptor = ParameterDescriptor(
            description="Path of the file that `depot calibrate` wrote.",
            read_only=True,
            dynamic_typing=True,
        )
        path = str(self.declare_parameter("calibration", "", descriptor).value)
        if not path:
            raise CalibrationError("set the parameter 'calibration' to the robot's file")
        mount = read_mount(path)
        header = make.header(self.get_clock().now().to_msg(), mount.parent_frame)
        transform = make.transform(header, mount.camera_frame, mount.pose)
        publisher = self.create_publisher(TFMessage, names.TF_STATIC, qos.TF_STATIC)
        publisher.publish(TFMessage(transforms=[transform]))
        self.get_logger().info(f"{mount.parent_frame} -> {mount.camera_frame}, from {path}")


def main() -> None:
    with ros_until_signal() as stop:
        try:
            node = MountPublisher()
        except DepotError as error:
            sys.exit(f"Cannot publish the camera's mount: {error}")
        while not stop.is_set():
            rclpy.spin_once(node, timeout_sec=_SPIN_SECONDS)


if __name__ == "__main__":
    main()
