"""A real pallet node in its own process, reached over DDS on loopback."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

# Humble always checks field types. Jazzy reads this as its message modules are imported.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
pytest.importorskip("rclpy", reason="ROS 2 is not on the path; ./depot test sets it up")

from depot_msgs.msg import PalletArray

from depot_core.transforms import matrix_of, rigid_transform
from depot_ros.live.camera import Camera, millimetres
from depot_ros.live.remote import RemoteNode
from depot_ros.live.session import open_session
from depot_sim.showcase import approach

CHECKOUT = Path(__file__).parents[2]
POSE_TOLERANCE = 0.03


class Rig:
    """One simulated view of two pallets, a camera to send it, and the node that answers."""

    def __init__(self, session, shot):
        self.session, self.shot = session, shot
        self.pixels = millimetres(shot.depth)
        self.camera = Camera(session)
        self.node = RemoteNode(session, "pallet_perception")
        self.answers = self.node.listen(PalletArray, "pallets")

    def start(self, *arguments, module="pallet_perception.node", **parameters):
        self.process = self.session.start_node(module, parameters, arguments)
        return self

    def send_view(self, header):
        self.camera.send_depth(header, self.pixels, self.shot.camera)

    def send_view_with_odometry(self, header, pose=None):
        self.camera.send_pose(header, "odom", self.shot.camera_pose if pose is None else pose)
        self.send_view(header)

    def send_nothing_in_view(self, header):
        self.camera.send_depth(header, np.zeros_like(self.pixels), self.shot.camera)

    def ask(self, send=None, answers=None):
        return self.camera.exchange(
            send or self.send_view, self.answers if answers is None else answers
        )

    def send_until(self, condition, send=None):
        """For outcomes other than an answer."""
        for _ in range(600):
            (send or self.send_view)(self.camera.header())
            if self.session.holds_within(condition, 0.1):
                return
        raise self.session.gave_up("a condition while sending frames")

    def status_while(self, send, wanted):
        """The first such diagnostic status while a camera runs."""
        timer = self.session.node.create_timer(0.1, lambda: send(self.camera.header()))
        try:
            return self.node.next_status(wanted)
        finally:
            self.session.node.destroy_timer(timer)

    def assert_true_pose(self, pose, optical_to_frame=None):
        """`pose` is 4x4 in some frame, and must be that of one of the faces in view."""
        into = np.eye(4) if optical_to_frame is None else optical_to_frame
        truths = [into @ rigid_transform(f.rotation, f.position) for f in self.shot.faces]
        truth = min(truths, key=lambda truth: np.linalg.norm((truth - pose)[:3, 3]))
        np.testing.assert_allclose(pose[:3, 3], truth[:3, 3], atol=POSE_TOLERANCE)
        np.testing.assert_allclose(pose[:3, :3], truth[:3, :3], atol=0.1)

    def assert_finds_both(self, answer, optical_to_frame=None):
        assert len(answer.pallets) == 2
        for pose in self.poses(answer):
            self.assert_true_pose(pose, optical_to_frame)

    @staticmethod
    def poses(answer):
        poses = [pallet.pose.pose for pallet in answer.pallets]
        return np.array([matrix_of(pose.position, pose.orientation) for pose in poses])


@pytest.fixture(scope="session")
def shot():
    return list(approach(2))[-1]


@pytest.fixture
def session():
    with open_session() as session:
        yield session


@pytest.fixture
def rig(session, shot):
    """With no node started yet."""
    return Rig(session, shot)


@pytest.fixture
def active(rig):
    rig.start(autostart=True).node.wait_until_active()
    return rig


@pytest.fixture
def faults(session, tmp_path):  # noqa: ARG001
    """The folder whose files set off the bugs of `faulty_node`. The session restores the rest."""
    paths = [str(CHECKOUT / "tests"), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ.update(DEPOT_TEST_FAULTS=str(tmp_path), PYTHONPATH=os.pathsep.join(paths))
    return tmp_path


@pytest.fixture(scope="session")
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


@pytest.fixture
def launch(ros2, session):
    """Starts one of our launch files in the session's namespace."""

    def start(name, *arguments):
        arguments = (f"{name}.launch.py", f"namespace:={session.namespace}", *arguments)
        return session.start(ros2("launch", "depot_bringup", *arguments))

    return start
