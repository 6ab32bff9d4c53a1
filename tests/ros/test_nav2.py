"""forklift.launch.py with Nav2's own docking server and lifecycle manager."""

import math
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import rclpy
import yaml
from ament_index_python.packages import get_package_prefix, get_packages_with_prefixes
from depot_msgs.msg import PalletArray
from depot_msgs.srv import SelectTarget
from geometry_msgs.msg import Twist
from rclpy.action import ActionClient, get_action_names_and_types
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from depot_core.transforms import heading, moved
from depot_ros import qos
from depot_ros.live.camera import Camera, millimetres
from depot_ros.live.remote import RemoteNode
from depot_ros.messages import make
from depot_sim.docking.scenarios import showroom, start_pose
from depot_sim.docking.truck import Truck, TruckDesign
from pallet_perception.forks import Forks

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS install")
if not {"opennav_docking", "nav2_lifecycle_manager"} <= get_packages_with_prefixes().keys():
    pytest.skip("Nav2's docking server is not installed", allow_module_level=True)

STEP_SECONDS = 0.05
STANDOFF = 0.5
FORKS_ON_THE_BASE = (
    "{fork_frame: base_link, fork_length: 1, fork_width: 0.1, fork_thickness: 0.04, "
    "fork_spacing: 0.4}"
)


class Forklift:
    """A simulated truck under the whole launch file. Its clock waits for the pallet node."""

    def __init__(self, session, launch, tmp_path, design):
        rng = np.random.default_rng(0)
        self.session, self.now, self.camera_works = session, 100.0, True
        self.site = showroom(rng, design).site
        self.truck = truck = Truck(design, rng, start_pose(design, 3.2, 0.15, -3))
        self.camera, node = Camera(session), RemoteNode(session, "pallet_perception")
        self.camera.now = lambda: make.time(self.now)
        self.answers = node.listen(PalletArray, "pallets")
        session.node.create_subscription(
            Twist, "cmd_vel_nav", lambda way: truck.drive(way.linear.x, way.angular.z), qos.NEWEST
        )
        self.camera.send_pose(self.camera.header(), "tines", design.camera_on_forks, "tf_static")
        sizes = {f"fork_{name}": size for name, size in asdict(design.forks).items()}
        settings = {"fork_frame": "tines", "standoff": STANDOFF, **sizes}
        params = tmp_path / "truck.yaml"
        params.write_text(yaml.safe_dump({"/**/pallet_perception": {"ros__parameters": settings}}))
        self.process = launch(
            "forklift", f"params_file:={params}", "use_sim_time:=true", "costmap:=none"
        )
        node.wait_until_active()
        self.run_until(lambda: "Server docking_server connected with bond" in self.process.output())
        # Time for the tracks to form, and for the server to hear the clock.
        listeners = session.node.count_subscribers
        session.wait(lambda: listeners("detected_dock_pose") and listeners("tf") > 1, "the server")
        settled = self.now + 3
        self.run_until(lambda: self.now > settled)

    def run_until(self, is_done):
        truck, design = self.truck, self.truck.design
        for _ in range(1200):
            if is_done():
                return
            truck.advance(STEP_SECONDS)
            self.now += STEP_SECONDS
            stamp, forks = self.camera.now(), design.forks_on_base(truck.fork_height)
            transforms = [
                make.transform(make.header(stamp, "odom"), "base_link", truck.odometry),
                make.transform(make.header(stamp, "base_link"), "tines", forks),
            ]
            self.camera.publish("/clock", Clock(clock=stamp))
            self.camera.publish("tf", TFMessage(transforms=transforms))
            if self.camera_works:
                pixels = millimetres(self.site.photograph(design, truck.forks_pose).depth)
                send = partial(self.camera.send_depth, pixels=pixels, camera=design.camera)
                self.camera.exchange(send, self.answers)
            self.session.spin(0.02)
        raise self.session.gave_up("the truck")

    def start_docking(self):
        """The action's result, to come."""
        request = SelectTarget.Request()
        request.expected = make.pose_stamped(
            make.header(self.camera.now(), "odom"), self.truck.in_odometry(np.eye(4))
        )
        target = self.session.call(SelectTarget, "pallet_perception/select_target", request)
        assert target.success, target.message
        actions = partial(get_action_names_and_types, self.session.node)
        name = f"{self.session.namespace}/dock_robot"
        package = self.session.wait(lambda: dict(actions()).get(name), name)[0].split("/")[0]
        action = import_module(f"{package}.action").DockRobot
        self._client = ActionClient(self.session.node, action, "dock_robot")
        self.run_until(self._client.server_is_ready)
        goal = action.Goal(use_dock_id=False, dock_pose=target.pose, navigate_to_staging_pose=False)
        handle = self._client.send_goal_async(goal)
        self.run_until(handle.done)
        return handle.result().get_result_async()

    @property
    def tips(self):
        return moved(self.truck.forks_pose, (self.truck.design.forks.length, 0, 0))


@pytest.mark.parametrize("forks_behind", [False, True])
def test_the_server_lines_the_tips_up_short_of_the_face(session, launch, tmp_path, forks_behind):
    design = TruckDesign(Forks(0.9, 0.1, 0.04, 0.4), forks_behind)
    forklift = Forklift(session, launch, tmp_path, design)
    result = forklift.start_docking()
    forklift.run_until(result.done)
    assert result.result().result.success, forklift.process.output()
    assert forklift.tips[0, 3] == pytest.approx(-STANDOFF, abs=0.07)
    assert abs(forklift.tips[1, 3]) < 0.05
    assert abs(heading(forklift.tips)) < math.radians(2)
    assert forklift.process.stop() == 0
    assert "Traceback" not in forklift.process.output()


def test_the_server_gives_up_without_retrying_when_the_camera_stops(session, launch, tmp_path):
    forklift = Forklift(session, launch, tmp_path, TruckDesign())
    result = forklift.start_docking()
    forklift.run_until(lambda: forklift.truck.travelled > 0.4)
    forklift.camera_works, travelled = False, forklift.truck.travelled
    forklift.run_until(lambda: result.done() and forklift.truck.is_still)
    assert not result.result().result.success
    assert "will retry" not in forklift.process.output()
    assert forklift.truck.travelled - travelled < 0.2


def test_the_manager_resets_a_node_that_hangs(rig, faults):
    (faults / "hang").touch()
    rig.start(module="faulty_node", worker_timeout=1.0)
    options = ["-r", f"__ns:={rig.session.namespace}", "-p", "node_names:=[pallet_perception]"]
    options += ["-p", "autostart:=true", "-p", "bond_timeout:=2.0"]
    program = Path(get_package_prefix("nav2_lifecycle_manager"), "lib/nav2_lifecycle_manager")
    manager = rig.session.start([str(program / "lifecycle_manager"), "--ros-args", *options])
    rig.session.wait(lambda: "Managed nodes are active" in manager.output(), "the manager")
    rig.assert_finds_both(rig.ask())
    header = rig.camera.header()
    header.frame_id = "hang"
    rig.send_view(header)
    rig.session.wait(lambda: manager.output().count("Managed nodes are active") == 2, "a reset")
    assert "pallet_perception IS DOWN" in manager.output()
    rig.assert_finds_both(rig.ask())


@pytest.mark.parametrize(
    ("settings", "rival", "cause"),
    [
        ("{base_frame: base_link}", False, "'fork_frame' is not set"),
        (FORKS_ON_THE_BASE, True, "a docking_server already runs"),
    ],
    ids=["no forks", "a second server"],
)
def test_no_server_starts_if_it_cannot_be_right(rig, launch, tmp_path, settings, rival, cause):
    params = tmp_path / "truck.yaml"
    params.write_text(f"/**/pallet_perception:\n  ros__parameters: {settings}\n")
    ours = rig.session.node
    if rival:
        rival = rclpy.create_node(
            "docking_server", namespace=ours.get_namespace(), context=ours.context
        )
    process = launch("forklift", f"params_file:={params}")
    rig.session.wait(lambda: "No docking server was started" in process.output(), "the refusal")
    assert cause in process.output()
    rig.assert_finds_both(rig.ask())
