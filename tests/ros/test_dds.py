import os
from pathlib import Path

import psutil
import pytest

from depot_ros.dds import PROFILE_VARIABLES, profile_variables
from depot_ros.live.domain import private_domain

PROFILE = PROFILE_VARIABLES[0]


@pytest.mark.parametrize("variable", PROFILE_VARIABLES)
def test_a_users_own_profile_is_kept(variable):
    assert profile_variables({variable: "/etc/robot.xml"}) == {}


@pytest.mark.parametrize(
    "localhost", [{"ROS_LOCALHOST_ONLY": "1"}, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}]
)
def test_the_profile_opens_no_udp_when_ros_is_to_stay_on_localhost(localhost):
    usual = profile_variables({})
    assert "UDPv4" in Path(usual[PROFILE]).read_text()
    assert "UDPv4" not in Path(profile_variables({**usual, **localhost})[PROFILE]).read_text()


def test_private_domains_differ_and_restore_the_environment(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "101")
    before = dict(os.environ)
    with private_domain():
        first = os.environ["ROS_DOMAIN_ID"]
        os.environ["ROS_DOMAIN_ID"] = "101"
        with private_domain():
            assert len({"101", first, os.environ["ROS_DOMAIN_ID"]}) == 3
    assert dict(os.environ) == before


@pytest.mark.skipif(
    "fastrtps" not in os.environ.get("RMW_IMPLEMENTATION", "fastrtps"), reason="not on Fast DDS"
)
def test_a_node_takes_the_large_segment_by_itself(rig):
    del os.environ[PROFILE]  # The session puts the environment back.
    rig.start().node.state()
    maps = psutil.Process(rig.process.popen.pid).memory_maps()
    large = {found.path for found in maps if "fastrtps" in found.path and found.size >= 2**25}
    assert len(large) == 2  # Its own, and that of this process.
