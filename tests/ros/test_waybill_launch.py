"""The waybill node as a ROS user meets it: colcon and `ros2 launch`."""

import os

import pytest
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from belt_rigs import assert_sorted, short_belt
from depot_cli.sort_demo.rig import FRAME_SECONDS, BeltRig
from depot_core.bags.making import make
from depot_ros import qos
from depot_ros.live.process import NodeProcess
from real_messages import Messages
from recordings import write_bag

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS install")


def has_one_label(belt):
    return sum(len(parcel.codes) for parcel in belt.parcels) == 1


@pytest.fixture
def rig(session, tmp_path):
    return BeltRig(session, short_belt(2, has_one_label, unlabelled=0.5), tmp_path)


def test_it_sorts_with_a_table_and_a_plane_and_gives_rviz_its_frame(launch, rig):
    mounts = rig.session.listen(TFMessage, "tf_static", qos.TF_STATIC)
    files = f"routes:={rig.routes}", f"calibration:={rig.plane}"
    rig.process = launch("waybill", *files, "use_sim_time:=true")
    rig.connect()
    assert_sorted(rig)
    assert "install/waybill_sorter" in rig.process.output()  # The models are the installed ones.
    rig.session.wait(lambda: mounts, "the mount")
    assert mounts[0].transforms[0].header.frame_id == "belt"
    assert not {"/tf", "/diagnostics"} & dict(rig.session.node.get_topic_names_and_types()).keys()
    assert rig.process.stop() == 0
    assert rig.process.output().count("process has finished cleanly") == 2


def test_a_preset_and_arguments_name_its_inputs(launch, rig):
    launch("waybill", "camera:=usb", "trigger:=plc/eye", "belt_speed:=plc/speed")
    rig.node.wait_until_active()
    topics = "image_raw", "camera_info", "plc/eye", "plc/speed"
    rig.session.wait(lambda: all(map(rig.session.node.count_subscribers, topics)), "subscriptions")
    rig.camera.advertise("plc/eye", Bool)
    rig.session.wait(rig.camera.is_heard, "the node to hear the eye")


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("waybill", ["routes:=/no/such.csv"], "/no/such.csv does not exist"),
        ("waybill", ["camera:=o3r"], "one of realsense_colour, usb, not 'o3r'"),
        ("replay", ["bag:=belt", "kind:=parcel"], "one of pallet, waybill, not 'parcel'"),
    ],
)
def test_a_bad_argument_stops_the_launch(launch, name, arguments, cause):
    process = launch(name, *arguments)
    assert process.popen.wait() != 0
    assert cause in process.output()


def recording(belt, start=1000.0):
    rows = [
        ("/plc/beam", start + at, make("std_msgs/Bool", data=is_blocked))
        for at, is_blocked in belt.trigger_edges()
    ]
    info = Messages("rosbags").camera_info(belt.calibration.camera)
    for at in (FRAME_SECONDS * n for n in range(round(belt.duration / FRAME_SECONDS) + 6)):
        header = make.header(make.time(start + at), belt.plane.camera_frame)
        rows += [
            ("/line/belt_speed", start + at, make("std_msgs/Float64", data=belt.speed(at))),
            ("/line/camera_info", start + at, info),
            ("/line/image", start + at, make.image(header, belt.frame(at).pixels, "mono8")),
        ]
    return sorted(rows, key=lambda row: row[1])


def test_the_replay_launch_file_plays_a_belt_to_the_node(ros2, rig, tmp_path):
    bag = write_bag(tmp_path / "belt", recording(rig.belt))
    arguments = {
        "kind": "waybill",
        "bag": bag,
        "trigger": "/plc/beam",
        "routes": rig.routes,
        "calibration": rig.plane,
        "rate": 0.1,
        "domain": os.environ["ROS_DOMAIN_ID"],
        "namespace": rig.session.namespace,
    }
    words = (f"{name}:={value}" for name, value in arguments.items())
    process = NodeProcess(ros2("launch", "depot_bringup", "replay.launch.py", *words))
    try:
        rig.session.wait(lambda: process.popen.poll() is not None, "the launch's end")
        assert process.output().count("process has finished cleanly") == 2
    finally:
        process.close()
    chutes = [parcel.chute or "reject" for parcel in rig.belt.parcels]
    assert [decision.chute for decision in rig.decisions] == chutes
    assert all(decision.triggered and decision.has_pose for decision in rig.decisions)
