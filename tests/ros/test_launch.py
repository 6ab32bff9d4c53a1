"""The workspace as a ROS user meets it: colcon, `ros2 launch` and `ros2 lifecycle`."""

import signal
import subprocess

import pytest
from ament_index_python.packages import get_packages_with_prefixes
from rcl_interfaces.srv import GetParameters
from tf2_msgs.msg import TFMessage

from depot_core.mount import Mount, write_mount
from depot_ros.live.camera import camera_info, depth_image

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS install")


def test_it_starts_active_with_its_topics_in_the_namespace(launch, rig):
    process = launch("pallet", "depth:=tof/depth", "camera_info:=tof/info")
    transforms = rig.session.listen(TFMessage, "tf")

    def send(header):
        rig.camera.publish("tof/info", camera_info(header, rig.shot.camera))
        rig.camera.publish("tof/depth", depth_image(header, rig.pixels))

    rig.node.wait_until_active()
    rig.assert_finds_both(rig.ask(send))
    rig.send_until(lambda: transforms, send)
    assert "install/pallet_perception" in process.output()  # The model is the installed one.
    topics = dict(rig.session.node.get_topic_names_and_types())
    assert not {"/tf", "/tf_static", "/diagnostics"} & topics.keys()
    assert process.stop(signal.SIGINT) == 0
    assert "process has finished cleanly" in process.output()


def test_a_params_file_and_the_lifecycle_command(ros2, launch, rig, tmp_path):
    params = tmp_path / "robot.yaml"
    params.write_text("/**/pallet_perception:\n  ros__parameters:\n    tf_prefix: rear_\n")
    launch("pallet", "autostart:=false", f"params_file:={params}")
    assert rig.node.state() == "unconfigured"
    name = f"{rig.session.namespace}/pallet_perception"
    # A node's name can take over 3 s to reach a process that has just started.
    for step in ("configure", "activate"):
        command = ros2("lifecycle", "set", "--no-daemon", "--spin-time", "7", name, step)
        assert (
            "successful"
            in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        )
    assert rig.ask().pallets[0].tf_frame == "rear_pallet_0"


@pytest.mark.parametrize(
    ("name", "argument", "cause"),
    [
        ("pallet", "params_file:=/no/such.yaml", "/no/such.yaml does not exist"),
        ("pallet", "camera:=kinect", "one of sr4000, o3d, o3r, realsense, not 'kinect'"),
        ("forklift", "calibration:=/no/such.yaml", "/no/such.yaml does not exist"),
    ],
)
def test_a_bad_argument_stops_the_launch(launch, name, argument, cause):
    process = launch(name, argument)
    assert process.popen.wait() != 0
    assert cause in process.output()


def inputs_and_settings(rig):
    rig.node.wait_until_active()
    graph, namespace = rig.session.node, rig.session.namespace

    def inputs():
        topics = graph.get_subscriber_names_and_types_by_node("pallet_perception", namespace)
        names = {name[len(namespace) + 1 :] for name, types in topics if "sensor_msgs" in types[0]}
        return names if len(names) == 3 else None

    request = GetParameters.Request(names=["depth_is_range", "depth_is_rectified"])
    answer = rig.session.call(GetParameters, "pallet_perception/get_parameters", request)
    return rig.session.wait(inputs, "subscriptions"), [value.bool_value for value in answer.values]


@pytest.mark.parametrize(
    ("camera", "topic", "settings"),
    [
        ("sr4000", "SwissRanger/pointcloud2_raw", [False, False]),
        ("o3d", "ifm3d/camera/cloud", [False, False]),
        ("o3r", "ifm3d/camera/distance", [True, False]),
        ("realsense", "camera/camera/depth/image_rect_raw", [False, True]),
    ],
)
def test_a_preset_gives_topics_and_settings(launch, rig, camera, topic, settings):
    launch("pallet", f"camera:={camera}")
    inputs, values = inputs_and_settings(rig)
    assert topic in inputs
    assert values == settings


def test_arguments_and_the_file_win_over_a_preset(launch, rig, tmp_path):
    params = tmp_path / "robot.yaml"
    params.write_text(
        "/**/pallet_perception:\n  ros__parameters: {depth_is_range: false, autostart: false}\n"
    )
    launch("pallet", "camera:=o3r", "depth:=mine", f"params_file:={params}")
    assert inputs_and_settings(rig) == ({"mine", "ifm3d/camera/camera_info", "points"}, [False] * 2)


def test_a_forklift_without_nav2_perceives_and_publishes_its_mount(launch, rig, tmp_path):
    write_mount(tmp_path / "mount.yaml", Mount("odom", rig.camera.frame_id, rig.shot.camera_pose))
    process = launch("forklift", "nav2:=false", f"calibration:={tmp_path / 'mount.yaml'}")
    frames = rig.session.listen(TFMessage, "tf")
    rig.node.wait_until_active()
    rig.send_until(lambda: frames and frames[-1].transforms[0].header.frame_id == "odom")
    assert process.stop() == 0
    assert "Nav2" not in process.output()
    assert "has died" not in process.output()


def test_a_missing_nav2_is_named(launch, rig):
    if "opennav_docking" in get_packages_with_prefixes():
        pytest.skip("Nav2 is installed")
    process = launch("forklift")
    rig.node.wait_until_active()
    assert "Nav2 lacks opennav_docking" in process.output()
    process = launch("forklift", "nav2:=true")
    assert process.popen.wait() != 0
    assert "-opennav-docking" in process.output()
