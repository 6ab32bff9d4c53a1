"""The `main` of every node."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from contextlib import contextmanager
from typing import Any, Callable, Iterator

import rclpy
from rclpy.signals import SignalHandlerOptions

from depot_ros.dds import profile_variables
from depot_ros.detector_node import DetectorNode
from depot_ros.executor import YieldingExecutor

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def ros_until_signal() -> Iterator[threading.Event]:
    """ROS, and an event that SIGINT or SIGTERM sets. ROS stays usable until the block ends."""
    os.environ.update(profile_variables(os.environ))
    # rclpy's own handlers would shut the context down under code that is still publishing.
    stop = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(f"Cannot start ROS: {error}")
    try:
        yield stop
    finally:
        # `ros2 launch` repeats a terminal's Ctrl-C, and Python drops our handler as it exits.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()


def run(make_node: Callable[[], DetectorNode[Any, Any]]) -> None:
    """Spin a node until SIGINT or SIGTERM, then end in order."""
    gc.freeze()  # Or each full collection walks every imported module, and stalls a frame.
    with ros_until_signal() as stop:
        node = make_node()
        executor = YieldingExecutor(node)
        try:
            node.start_if_asked()
            while not stop.is_set():
                executor.spin_once()  # The node's own timer wakes it.
        finally:
            node.destroy_node()  # First, since its worker wakes the executor.
            executor.shutdown()
