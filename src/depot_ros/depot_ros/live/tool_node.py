"""The node of a command-line tool."""

from __future__ import annotations

import os
from contextlib import ExitStack, contextmanager
from typing import Any, Iterator

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from depot_ros.dds import profile_variables
from depot_ros.live.domain import LiveError


@contextmanager
def tool_node(name: str, **options: Any) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """In the domain that the environment names, with its own context and no signal handlers."""
    os.environ.update(profile_variables(os.environ))
    context = rclpy.Context()
    try:
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise LiveError(f"cannot start ROS: {error}") from error
    with ExitStack() as cleanup:
        cleanup.callback(context.shutdown)
        try:
            node = rclpy.create_node(name, context=context, **options)
        except InvalidNamespaceException as error:
            raise LiveError(f"'{options['namespace']}' is not a ROS namespace") from error
        cleanup.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        cleanup.callback(executor.shutdown)
        executor.add_node(node)
        yield node, executor
