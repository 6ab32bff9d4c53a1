"""Equal type hashes mean that the messages under portable/ are upstream's on the wire."""

import json
from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory

UPSTREAM_HASHES = {
    "vision_msgs/msg/Detection2DArray": (
        "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    ),
    "vision_msgs/msg/Detection3DArray": (
        "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
    ),
    "vision_msgs/msg/VisionInfo": (
        "95d3116a17484ad91c9a2686e1d54890bbfc3ff6c6a2de137738c4950d45d284"
    ),
    "vision_msgs/msg/LabelInfo": "3d37df4015cdf660cc851c51897f2acd957e1ca6205ba0a99aebffb9406b0783",
    "bond/msg/Status": "87eaccffa254ffffadc0b61600452e8251740f06c25659a2dbda4927fdb1f70a",
    "nav2_msgs/action/DockRobot": (
        "d4398769495d327a0cba210e3cf1055ac742ec8a3eccc683f88b1c730b1d6405"
    ),
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
}


@pytest.mark.skipif(
    not Path(get_package_share_directory("std_msgs"), "msg", "Header.json").exists(),
    reason="Humble has no type hashes",
)
@pytest.mark.parametrize(("message", "upstream"), UPSTREAM_HASHES.items())
def test_type_hash_is_upstreams(message, upstream):
    package, kind, name = message.split("/")
    if kind == "action" and Path(get_package_share_directory(package), "msg").exists():
        pytest.skip("this is Nav2's own package, whose actions differ from release to release")
    description = Path(get_package_share_directory(package), kind, f"{name}.json")
    hashes = {
        entry["type_name"]: entry["hash_string"]
        for entry in json.loads(description.read_text())["type_hashes"]
    }
    assert hashes[message] == f"RIHS01_{upstream}"
