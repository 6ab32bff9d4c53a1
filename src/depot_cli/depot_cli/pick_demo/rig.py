"""This process is the truck, its camera and the clock. The node and the client each have theirs."""

from __future__ import annotations

import time
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, Callable, Iterator, Mapping

from depot_msgs.msg import PalletArray, PickStatus
from geometry_msgs.msg import Twist
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64
from tf2_msgs.msg import TFMessage

from depot_cli.pick_demo.docking_server import SimulatedDockingServer
from depot_core.arrays import Array
from depot_core.messages import stamp_seconds
from depot_core.transforms import heading
from depot_ros import qos
from depot_ros.live.camera import OPTICAL_FRAME, Camera, millimetres
from depot_ros.live.process import NodeProcess
from depot_ros.live.remote import RemoteNode
from depot_ros.live.session import PATIENCE_SECONDS, Session, open_session
from depot_ros.messages import make
from depot_sim.docking.site import Site
from depot_sim.docking.truck import Truck
from pallet_perception.nav2 import docking_parameters
from pallet_perception.settings import PalletSettings

STEP_SECONDS = 0.05
_STEPS_A_FRAME = 2
_START_SECONDS = 100
_LONGEST_PICK_SECONDS = 240
_RESEND_SECONDS = 0.25
FORK_FRAME = "forks"


class PickRig:
    """Time waits for the node and the client, so a slow machine steers no worse.

    With `real_time` it waits for neither, and keeps to the wall clock.
    """

    def __init__(
        self, session: Session, site: Site, truck: Truck, changes: Mapping[str, object]
    ) -> None:
        """`changes` are to the node's settings."""
        self.session, self.site, self.truck = session, site, truck
        self.real_time, self.camera_works, self.has_touched = False, True, False
        self.status, self.pallets = PickStatus(), PalletArray()
        self.on_step: list[Callable[[], None]] = []
        self._steps, self._due = 0, 0.0
        self.client: NodeProcess | None = None
        self._heights_heard = 0

        sizes = {f"fork_{name}": size for name, size in asdict(truck.design.forks).items()}
        changes = {"fork_frame": FORK_FRAME, **sizes, **changes}
        self.process = session.start_node(
            "pallet_perception.node", {"autostart": True, "use_sim_time": True, **changes}
        )
        self.node, self._camera = RemoteNode(session, "pallet_perception"), Camera(session)
        nav2 = docking_parameters(PalletSettings().updated(changes), truck.design.forks_on_base(0))
        self.server = SimulatedDockingServer(session.node, truck, nav2)
        for kind, topic, receive in (
            (PickStatus, "pallet_perception/status", lambda heard: setattr(self, "status", heard)),
            (
                PalletArray,
                "pallet_perception/pallets",
                lambda heard: setattr(self, "pallets", heard),
            ),
            (Twist, "cmd_vel", lambda heard: truck.drive(heard.linear.x, heard.angular.z)),
            (Float64, "fork_height_command", self._move_mast),
        ):
            session.node.create_subscription(kind, topic, receive, qos.RESULTS)
        self._camera.send_pose(
            self._header(), FORK_FRAME, truck.design.camera_on_forks, "tf_static"
        )

    @property
    def now(self) -> float:
        return _START_SECONDS + self._steps * STEP_SECONDS

    def pick(self, expected: Array, **settings: object) -> str:
        """Run the client, for a pallet at that pose in the world. Its last words if it fails."""
        x, y, z = (in_odometry := self.truck.in_odometry(expected))[:3, 3].tolist()
        where = {"frame": "odom", "x": x, "y": y, "z": z, "yaw": heading(in_odometry)}
        values = {
            name: f"{value:.4f}" if name != "frame" else value for name, value in where.items()
        }
        client = self.session.start_node(
            "pallet_perception.pick_client", {"use_sim_time": True, **values, **settings}
        )
        self.session.processes.remove(client)  # Its end is no fault.
        self.client, self._heights_heard = client, 0
        self.run_until(lambda: client.popen.poll() is not None, _LONGEST_PICK_SECONDS)
        self.client = None
        return client.output().strip().rpartition("\n")[2] if client.stop() else ""

    def run_until(self, is_done: Callable[[], object], most_seconds: float) -> bool:
        deadline = self.now + most_seconds
        while not is_done() and self.now < deadline:
            self.step()
        return bool(is_done())

    def step(self) -> None:
        truck, forks = self.truck, self.truck.design.forks
        self.server.control(self.now)
        truck.advance(STEP_SECONDS)
        self._steps += 1
        if not truck.is_still or self._steps % _STEPS_A_FRAME == 0:
            self.site.move_forks(forks, truck.forks_pose)
            self.has_touched |= self.site.is_touched(forks, truck.forks_pose)
        heights_heard = self._heights_heard
        self._exchange(self._send_time, lambda: self.status.header)
        if self.camera_works and self._steps % _STEPS_A_FRAME == 0:
            pixels = millimetres(self.site.photograph(truck.design, truck.forks_pose).depth)
            self._exchange(
                lambda: self._camera.send_depth(self._header(), pixels, truck.design.camera),
                lambda: self.pallets.header,
            )
        self._wait_for_client(heights_heard)
        for watch in self.on_step:
            watch()

    def _header(self, frame_id: str = OPTICAL_FRAME) -> Any:
        return make.header(make.time(self.now), frame_id)

    def _send_time(self) -> None:
        forks = self.truck.design.forks_on_base(self.truck.fork_height)
        transforms = [
            make.transform(self._header("odom"), "base_link", self.truck.odometry),
            make.transform(self._header("base_link"), FORK_FRAME, forks),
        ]
        self._camera.publish("tf", TFMessage(transforms=transforms))
        self._camera.publish("/clock", Clock(clock=make.time(self.now)))

    def _exchange(self, send: Callable[[], None], answered: Callable[[], Any]) -> None:
        """Send, and wait for the node to answer with the present time."""
        if self.real_time:
            send()
            return
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            send()
            if self.session.holds_within(
                lambda: stamp_seconds(answered().stamp) > self.now - STEP_SECONDS / 2,
                _RESEND_SECONDS,
            ):
                return
        raise self.session.gave_up("the node's answer")

    def _wait_for_client(self, heights_heard: int) -> None:
        """It commands the mast once for each status, after it has acted on that status."""
        client = self.client
        if self.real_time:
            self._due = max(self._due + STEP_SECONDS, time.monotonic() + 0.002)
            self.session.spin(self._due - time.monotonic())
        elif client is not None:
            self.session.holds_within(
                lambda: self._heights_heard > heights_heard or client.popen.poll() is not None,
                1.0 if heights_heard else 2 * STEP_SECONDS,
            )

    def _move_mast(self, height: Float64) -> None:
        self.truck.height_command = height.data
        self._heights_heard += 1


@contextmanager
def open_rig(
    site: Site, truck: Truck, changes: Mapping[str, object] | None = None
) -> Iterator[PickRig]:
    """A rig whose node is active and has seen its first frames."""
    with open_session() as session:
        rig = PickRig(session, site, truck, changes or {})
        try:
            site.photograph(truck.design, truck.forks_pose)  # Compiles while the node starts.
            rig.node.wait_until_active()
            rig.run_until(lambda: False, 0.3)
            yield rig
        finally:
            rig.server.close()
