"""`depot doctor` and `depot calibrate` in their own processes, in the session's private domain."""

import itertools
import sys
import time

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from depot_core.mount import read_mount
from depot_ros.live.camera import Camera
from depot_ros.messages import make
from standing_truck import FORK_HEIGHT, FORK_PARAMETERS, GAP, LINK_IN_FORKS, Publications

BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)


def run_truck(session, camera, **changes):
    truck, indices = Publications(make, **changes), itertools.count()

    def publish():
        for topic, message in truck.at(time.time(), next(indices)):
            camera.publish(topic, message)

    camera.publish("tf_static", truck.static())
    session.node.create_timer(0.1, publish)


def depot(session, *arguments):
    command = [sys.executable, "-m", "depot_cli", *arguments, f"--namespace={session.namespace}"]
    process = session.start(command)
    while process.popen.poll() is None:
        session.spin(0.05)
    return session.processes.pop().popen.returncode, process.output()


def test_a_best_effort_camera_is_calibrated_and_raises_no_error(session, tmp_path):
    run_truck(session, Camera(session, BEST_EFFORT))
    patient = "--param=camera_timeout=30"  # A busy test machine can stall the camera.
    status, said = depot(session, "doctor", "--seconds=1.5", patient, *FORK_PARAMETERS)
    assert status == 0, said
    assert "/tof/depth: " in said
    place = ["--on=carriage", f"--fork-height={FORK_HEIGHT}", f"--gap={GAP}", "--seconds=1"]
    output = tmp_path / "mount.yaml"
    status, said = depot(
        session, "calibrate", "pallet", *place, *FORK_PARAMETERS, f"--output={output}"
    )
    assert status == 0, said
    np.testing.assert_allclose(read_mount(output).pose, LINK_IN_FORKS, atol=0.005)


def test_a_deaf_subscriber_and_a_fall_back_are_named_by_the_nodes_own_settings(rig):
    session = rig.session
    rig.start("-r", "depth:=nowhere", autostart=True, provider="tensorrt", fixed_frame="map")
    fell_back = {pair.key: pair.value for pair in rig.node.wait_until_active().values}["provider"]
    session.listen(Image, "tof/depth")
    run_truck(session, Camera(session, BEST_EFFORT))
    status, said = depot(session, "doctor", "--seconds=3")
    assert status == 3
    assert "TF has no 'map' frame" in said
    assert f"[qos] {session.namespace}/depot asks for reliable delivery" in said
    assert (
        f"pallet_perception says: the camera is silent: no frames on {session.namespace}/now"
        in said
    )
    assert (f"pallet_perception fell back to {fell_back}" in said) == (fell_back != "tensorrt")


def test_a_publisher_that_sends_nothing_is_named(session):
    session.node.create_publisher(Image, "tof/depth", 1)
    status, said = depot(session, "doctor", "--seconds=0.1")
    assert status == 3
    assert f"no frames came on {session.namespace}/tof/depth, though it has a publisher" in said
