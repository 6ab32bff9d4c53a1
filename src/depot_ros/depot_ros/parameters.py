"""ROS parameters made from the declarations of settings."""

from __future__ import annotations

from typing import Any, Mapping, Sequence, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from depot_core.settings import Settings, suggest_name

_Settings = TypeVar("_Settings", bound=Settings)


def declare(node: Node, kinds: Sequence[type[Settings]]) -> None:
    """Declare every setting, and warn of start-up values that match none."""
    declarations = [declared for kind in kinds for declared in kind.declarations()]
    for declared in declarations:
        # The settings check types and ranges. Left to rclpy, a bad value in a file would end the
        # process with a traceback, and `1` would not do for `1.0`.
        descriptor = ParameterDescriptor(
            description=declared.meaning,
            additional_constraints=declared.allowed,
            dynamic_typing=True,
        )
        node.declare_parameter(declared.name, declared.default, descriptor)
    known = [declared.name for declared in declarations]
    # rclpy has no public list of the values given at start-up.
    for name in node._parameter_overrides:
        if not node.has_parameter(name) and not name.startswith("qos_overrides"):
            node.get_logger().warning(f"Unknown parameter '{name}'; {suggest_name(name, known)}")


def read(node: Node, kind: type[_Settings]) -> _Settings:
    """The node's present values. Raises SettingsError if one is not valid."""
    names = [declared.name for declared in kind.declarations()]
    return kind().updated({name: node.get_parameter(name).value for name in names})


def changes_to(kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values that belong to this kind of settings, each one validated."""
    return {
        declared.name: declared.validated(values[declared.name])
        for declared in kind.declarations()
        if declared.name in values
    }
