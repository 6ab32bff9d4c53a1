"""The workspace as a ROS user meets it: colcon, `ros2 launch` and `ros2 lifecycle`."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from tf2_msgs.msg import TFMessage

from depot_ros.live.camera import camera_info, depth_image

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS install")

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def ros2(tmp_path_factory):
    """Makes a `ros2` command line that runs in a fresh colcon build of the workspace."""
    workspace = tmp_path_factory.mktemp("workspace")
    for folder in ("src", "launch", "config", "portable"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / folder, workspace / folder, ignore=ignored)
    shutil.copy(CHECKOUT / "colcon.meta", workspace)
    subprocess.run(["colcon", "build", "--executor", "sequential"], cwd=workspace, check=True)
    setup = workspace / "install" / "local_setup.sh"
    return lambda *words: ["sh", "-c", f'. {setup} && exec ros2 "$@"', "ros2", *words]


def launch(ros2, rig, *arguments):
    namespace = f"namespace:={rig.session.namespace}"
    return rig.session.start(
        ros2("launch", "depot_bringup", "pallet.launch.py", namespace, *arguments)
    )


def test_it_starts_active_with_its_topics_in_the_namespace(ros2, rig):
    process = launch(ros2, rig, "depth:=tof/depth", "camera_info:=tof/info")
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


def test_a_params_file_and_the_lifecycle_command(ros2, rig, tmp_path):
    params = tmp_path / "robot.yaml"
    params.write_text("/**/pallet_perception:\n  ros__parameters:\n    tf_prefix: rear_\n")
    launch(ros2, rig, "autostart:=false", f"params_file:={params}")
    assert rig.node.state() == "unconfigured"
    name = f"{rig.session.namespace}/pallet_perception"
    for step in ("configure", "activate"):
        command = ros2("lifecycle", "set", "--no-daemon", "--spin-time", "3", name, step)
        assert (
            "successful"
            in subprocess.run(command, capture_output=True, text=True, check=True).stdout
        )
    assert rig.ask().pallets[0].tf_frame == "rear_pallet_0"


def test_a_missing_params_file_stops_the_launch(ros2, rig):
    process = launch(ros2, rig, "params_file:=/no/such.yaml")
    assert process.popen.wait() != 0
    assert "/no/such.yaml does not exist" in process.output()
