import importlib

import pytest

from depot_core.bags.making import make, project_types

OURS = [name for name in project_types().types if name.startswith(("depot_msgs", "vision_msgs"))]


@pytest.mark.parametrize("name", [*OURS, "visualization_msgs/msg/Marker"])
def test_an_empty_message_is_the_one_that_rclpy_makes(name):
    serialization = pytest.importorskip("rclpy.serialization", reason="ROS is not installed")
    package, _, leaf = name.split("/")
    theirs = getattr(importlib.import_module(f"{package}.msg"), leaf)
    data = bytes(project_types().serialize_cdr(make(name), name))
    assert serialization.deserialize_message(data, theirs) == theirs()


def test_constants_are_attributes_and_a_misspelt_field_is_refused():
    assert make.type_named("visualization_msgs/Marker").CUBE == 1
    assert (
        make.type_named("depot_msgs/Pocket").BLOCKED != make.type_named("depot_msgs/Pocket").CLEAR
    )
    with pytest.raises(TypeError, match="frameid"):
        make("std_msgs/Header", frameid="odom")
