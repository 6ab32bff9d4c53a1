"""A live pallet node on a truck that stands before two pallets, with all that docking needs."""

from __future__ import annotations

from pathlib import Path

import psutil
from depot_msgs.msg import PalletArray
from depot_msgs.srv import SelectTarget
from rclpy.qos import QoSProfile
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from depot_core.messages import stamp_seconds
from depot_core.transforms import heading, inverse
from depot_ros import qos
from depot_ros.live.camera import Camera, millimetres
from depot_ros.live.remote import RemoteNode
from depot_ros.live.session import Session
from depot_ros.messages import make
from depot_sim.shot import Shot
from depot_sim.world import pose

FORKLIFT = Path(__file__).parents[1] / "config" / "forklift.yaml"
NODE = "pallet_perception"

_FORKS_IN_BASE = pose(0.35, 0, 0.08)
_CAMERA_AHEAD = 0.2


class StandingTruck:
    """Its forks are those of config/forklift.yaml."""

    def __init__(self, session: Session, shot: Shot, profile: QoSProfile = qos.RESULTS) -> None:
        self.session, self.shot = session, shot
        self.pixels = millimetres(shot.depth)
        self.camera, self.node = Camera(session, profile), RemoteNode(session, NODE)
        looking = shot.camera_pose[:, [2, 0, 1, 3]]
        self.base = pose(*looking[:2, 3], yaw=heading(looking)) @ pose(-_CAMERA_AHEAD)
        mount = inverse(self.base @ _FORKS_IN_BASE) @ shot.camera_pose
        self.camera.send_pose(self.camera.header(), "forks", mount, "tf_static")

    def start(self, **parameters: object) -> StandingTruck:
        arguments = ["--params-file", str(FORKLIFT)]
        self.process = self.session.start_node(
            f"{NODE}.node", {"autostart": True, **parameters}, arguments
        )
        self.node.wait_until_active()
        return self

    def send_odometry(self, seconds: float) -> None:
        stamp = make.time(seconds)
        transforms = [
            make.transform(make.header(stamp, "odom"), "base_link", self.base),
            make.transform(make.header(stamp, "base_link"), "forks", _FORKS_IN_BASE),
        ]
        self.camera.publish("tf", TFMessage(transforms=transforms))

    def send_view(self, header: Header) -> None:
        self.send_odometry(stamp_seconds(header.stamp))
        self.camera.send_depth(header, self.pixels, self.shot.camera)

    def select_nearest(self) -> str:
        """Send frames until the nearest pallet has become the target. Its id."""
        answers: list[PalletArray] = []
        listener = self.session.node.create_subscription(
            PalletArray, f"{NODE}/pallets", answers.append, qos.RESULTS
        )
        for _ in range(100):
            pallets = self.camera.exchange(self.send_view, answers).pallets
            nearest = min(pallets, key=lambda pallet: pallet.pose.pose.position.z)
            request = SelectTarget.Request(id=nearest.id)
            if self.session.call(SelectTarget, f"{NODE}/select_target", request).success:
                self.session.node.destroy_subscription(listener)
                return str(request.id)
        raise self.session.gave_up("a target")

    def memory(self) -> tuple[float, float]:
        """The node's resident megabytes: its own, and with those of libraries and of DDS."""
        memory = psutil.Process(self.process.popen.pid).memory_info()
        return (memory.rss - memory.shared) / 1e6, memory.rss / 1e6
