"""`depot replay --publish` and its launch file, with a real node over DDS on loopback."""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from depot_msgs.msg import PalletArray
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from depot_core.bags.making import make
from depot_core.messages import stamp_seconds
from depot_ros.live.process import NodeProcess
from depot_ros.live.remote import RemoteNode
from depot_sim.showcase import approach
from recordings import drive, write_bag

FRAMES = 8
REPLAY = [sys.executable, "-m", "depot_cli", "replay", "pallet"]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """From a truck that was also told to drive, and whose detector was running."""
    messages = []
    for topic, seconds, message in drive(list(approach(FRAMES, 320, 240)), FRAMES, hertz=5):
        messages += [(topic, seconds, message), ("/cmd_vel", seconds, make("geometry_msgs/Twist"))]
        messages.append(("/detected_dock_pose", seconds, make("geometry_msgs/PoseStamped")))
    return str(write_bag(tmp_path_factory.mktemp("publishing") / "dock", messages))


def test_the_live_node_gives_the_poses_of_the_replay_and_no_command_is_played(session, bag):
    output = subprocess.run([*REPLAY, bag, "--json"], capture_output=True, check=True).stdout
    replayed = [json.loads(line) for line in output.splitlines()]
    session.start_node("pallet_perception.node", {"autostart": True, "use_sim_time": True})
    node = RemoteNode(session, "pallet_perception")
    answers, transforms = node.listen(PalletArray, "pallets"), session.listen(TFMessage, "tf")
    node.wait_until_active()
    where = ["--domain", os.environ["ROS_DOMAIN_ID"], "--namespace", session.namespace]
    played = set()

    def has_ended():
        # By topic, since a node's name can reach the graph seconds after its publishers do.
        for topic, _ in session.node.get_topic_names_and_types():
            publishers = session.node.get_publishers_info_by_topic(topic)
            if any(each.node_name not in ("pallet_perception", "depot") for each in publishers):
                played.add(topic)
        return player.poll() is not None

    with subprocess.Popen([*REPLAY, bag, "--publish", *where]) as player:
        try:
            session.wait(has_ended, "the end of the bag")
        finally:
            player.kill()
    assert player.returncode == 0
    leaves = {topic.rpartition("/")[2] for topic in played} - {"rosout", "parameter_events"}
    assert leaves == {"depth", "camera_info", "tf", "tf_static", "clock"}

    tracked = {
        (stamp_seconds(step.header.stamp), step.child_frame_id): step.transform.translation
        for message in transforms
        for step in message.transforms
    }
    assert [stamp_seconds(answer.header.stamp) for answer in answers] == [
        line["stamp"] for line in replayed
    ]
    for answer, line in zip(answers, replayed):
        assert [pallet.id for pallet in answer.pallets] == [d["id"] for d in line["detections"]]
        assert answer.pallets
        for pallet, found in zip(answer.pallets, line["detections"]):
            measured, fused = pallet.pose.pose.position, tracked[line["stamp"], pallet.tf_frame]
            for point, expected in ((measured, found), (fused, found["tracked"])):
                np.testing.assert_allclose(
                    [point.x, point.y, point.z], expected["position"], 0, 1e-9
                )


def test_unless_told_otherwise_it_stays_out_of_the_shells_domain(session, bag):
    """The session stands for a robot, in the domain that the player's environment names."""
    frames = session.listen(Image, "depth")
    player = session.start([*REPLAY, bag, "--publish", "--namespace", session.namespace])
    session.wait(lambda: "Waiting for a subscriber" in player.output(), "the player")
    session.spin(1.5)
    (domain,) = re.findall(r"export ROS_DOMAIN_ID=(\d+) .*LOCALHOST", player.output())
    assert domain != os.environ["ROS_DOMAIN_ID"]
    assert (frames, session.node.count_publishers("depth")) == ([], 0)
    assert player.stop() == 0
    assert "Traceback" not in player.output()


@pytest.mark.skipif(not find_spec("launch_ros"), reason="launch_ros comes only with a ROS install")
def test_the_launch_file_plays_a_bag_to_the_node_and_ends(ros2, session, bag):
    launch = ros2("launch", "depot_bringup", "replay.launch.py", f"bag:={bag}", "camera:=realsense")
    answers = RemoteNode(session, "pallet_perception").listen(PalletArray, "pallets")
    for where in ([], [f"domain:={os.environ['ROS_DOMAIN_ID']}"]):
        assert not answers
        process = NodeProcess([*launch, f"namespace:={session.namespace}", *where])
        try:
            session.wait(lambda popen=process.popen: popen.poll() is not None, "the launch's end")
            assert process.output().count("process has finished cleanly") == 2
        finally:
            process.close()
    assert any(answer.pallets for answer in answers)
