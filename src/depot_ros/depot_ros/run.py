"""The `main` of every node."""

from __future__ import annotations

import os
import signal
import sys
import threading
from typing import Any, Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from depot_ros.dds import profile_variables
from depot_ros.detector_node import DetectorNode

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(make_node: Callable[[], DetectorNode[Any, Any]]) -> None:
    """Spin a node until SIGINT or SIGTERM, then end in order."""
    os.environ.update(profile_variables(os.environ))
    # rclpy's own handlers would shut the context down under a worker that is still publishing.
    stop = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(f"Cannot start ROS: {error}")
    node = make_node()
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        node.start_if_asked()
        while not stop.is_set():
            executor.spin_once()  # The node's own timer wakes it.
    finally:
        # `ros2 launch` repeats a terminal's Ctrl-C, and Python drops our handler as it exits.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
