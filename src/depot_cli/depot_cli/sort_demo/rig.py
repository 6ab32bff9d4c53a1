"""This process is the belt, its sensors and the clock. The node has a process of its own."""

from __future__ import annotations

import json
import math
import tempfile
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

import numpy as np
from depot_msgs.msg import ParcelArray, SortDecision
from geometry_msgs.msg import TwistStamped
from lifecycle_msgs.msg import Transition
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, Range

from depot_core.messages import stamp_seconds
from depot_core.transforms import matrix_of
from depot_ros import qos
from depot_ros.live.camera import Camera
from depot_ros.live.remote import RemoteNode, values_of
from depot_ros.live.session import Session, open_session
from depot_ros.messages import make
from depot_sim.parcels.belt import Belt
from depot_sim.parcels.belt_score import Score
from waybill_sorter.belt_messages import BELT_SPEED, TRIGGER
from waybill_sorter.grammar import SortCode
from waybill_sorter.sorting.decision import Decision, Motion, Reading, Reason, Route
from waybill_sorter.sorting.plane import write_plane

NODE = "waybill_sorter"
FRAME_SECONDS = 1 / 12
_FIRST_STAMP = 0.01


class BeltRig:
    """Time is the belt's, and waits for the node, so a slow machine sorts no worse."""

    def __init__(self, session: Session, belt: Belt, folder: Path) -> None:
        """The routing table and the belt plane are written to `folder`."""
        self.session, self.belt, self.now = session, belt, _FIRST_STAMP
        self.routes, self.plane = folder / "routes.csv", folder / "belt.yaml"
        self.routes.write_text(belt.routing_table(), encoding="utf-8")
        write_plane(self.plane, belt.plane)
        self.camera_works = self.has_sensors = True
        self.node, self.camera = RemoteNode(session, NODE), Camera(session, qos.TF)
        self.camera.frame_id, self.camera.now = belt.plane.camera_frame, lambda: make.time(self.now)
        self.answers = self.node.listen(ParcelArray, "parcels")
        self.decisions = session.listen(SortDecision, f"{NODE}/decisions", qos.DECISIONS)
        self._edges = deque(belt.trigger_edges())

    def start(self, **changes: object) -> None:
        """Run the node, with those changes to its settings, until it has answered a frame."""
        files = {"routes": str(self.routes), "belt_plane": str(self.plane)}
        values = {"autostart": True, "use_sim_time": True, **files, **changes}
        # Quoted, or a chute named 12 would be a number and an empty path no value at all.
        quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
        self.process = self.session.start_node("waybill_sorter.node", quoted)
        self.connect()

    def connect(self) -> None:
        """Wait until a node that has just started, or been activated, hears everything."""
        if self.has_sensors:
            self._send_eye(self.now, self._is_blocked())
        self._send_time()
        self.camera.advertise("camera_info", CameraInfo)
        self.camera.advertise("image", Image)
        self.node.wait_until_active()
        self.session.wait(self.camera.is_heard, "the node to subscribe")
        self._send_time()
        self.camera.exchange(self._send_frame, self.answers)

    def step(self) -> None:
        """Run on to the next frame, and wait for the node's answer to it."""
        self.now += FRAME_SECONDS
        while self._edges and self._edges[0][0] <= self.now:
            edge = self._edges.popleft()
            if self.has_sensors:
                self._send_eye(*edge)
        self._send_time()
        header = self.camera.header()
        if self.camera_works:
            self._send_frame(header)
            self.session.wait(lambda: self.answers[-1].header == header, "the answer to a frame")
        else:
            self.session.spin(FRAME_SECONDS)

    def run_until(self, stamp: float) -> None:
        while self.now < stamp:
            self.step()

    def finish(self) -> Score:
        """Deactivate the node, and score every decision that it has made."""
        self.node.transition(Transition.TRANSITION_DEACTIVATE)
        figures = values_of(self.node.next_status(lambda s: values_of(s)["state"] == "inactive"))
        count = int(figures["parcels_routed"]) + int(figures["parcels_rejected"])
        self.session.wait(lambda: len(self.decisions) >= count, "the last decisions")
        return Score.of(self.belt, map(decision_in, self.decisions))

    def _is_blocked(self) -> bool:
        return bool(self._edges) and not self._edges[0][1]

    def _send_time(self) -> None:
        self.camera.publish("/clock", Clock(clock=self.camera.now()))
        if self.has_sensors:
            speed = TwistStamped(header=self.camera.header())
            speed.twist.linear.x = self.belt.speed(self.now)
            self.camera.publish(BELT_SPEED, speed)

    def _send_eye(self, stamp: float, is_blocked: bool) -> None:
        header = make.header(make.time(stamp), "photo_eye")
        self.camera.publish(
            TRIGGER, Range(header=header, range=-math.inf if is_blocked else math.inf)
        )

    def _send_frame(self, header: Any) -> None:
        self.camera.send_image(
            header, self.belt.frame(self.now).pixels, self.belt.calibration.camera
        )


def decision_in(message: SortDecision) -> Decision:
    """As much of a decision as the wire carries."""
    reason = Reason(message.reason) if message.reason else None
    code = SortCode(message.sort_code, tuple(message.segments)) if message.sort_code else None
    pose, velocity, motion = message.pose, message.velocity, None
    if message.has_pose:
        matrix = matrix_of(pose.position, pose.orientation)
        motion = Motion(matrix, np.array([velocity.x, velocity.y, velocity.z]))
    return Decision(
        id=message.id,
        stamp=stamp_seconds(message.header.stamp),
        frame_id=message.header.frame_id,
        deadline=stamp_seconds(message.deadline) if message.has_deadline else None,
        route=Route(message.chute, reason),
        reading=Reading(
            code, None if code else reason, message.confidence, message.carrier or None
        ),
        motion=motion,
        slot=None,
        box=None,
        frames=message.sightings,
        triggered=message.triggered,
    )


@contextmanager
def open_rig(belt: Belt) -> Iterator[BeltRig]:
    """With no node started yet."""
    with tempfile.TemporaryDirectory(prefix="depot-") as folder, open_session() as session:
        yield BeltRig(session, belt, Path(folder))
