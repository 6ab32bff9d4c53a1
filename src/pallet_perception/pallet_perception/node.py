"""The ROS 2 node: depth in, pallet poses and guidance for the forks out."""

from __future__ import annotations

from typing import Any, Callable

from depot_msgs.msg import PickStatus
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import Marker

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.frame import DepthFrame
from depot_core.frame_names import FramePool
from depot_core.placement import Placement, Situation
from depot_ros import qos
from depot_ros.camera_input import DepthInput
from depot_ros.detector_node import DetectorNode
from depot_ros.messages import make
from depot_ros.run import run
from pallet_perception import drawing, messages
from pallet_perception.guide import Guidance, Guide
from pallet_perception.markers import guidance_markers
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.result import CLASS_ID
from pallet_perception.services import PickServices
from pallet_perception.settings import PalletSettings


class PalletNode(DetectorNode[DepthFrame, Guidance]):
    """Deactivation releases the target. Tracks and what is on the forks outlast it."""

    settings_kind = PalletSettings
    method = "Faster R-CNN with guided anchors on depth, then a fit of the entry face"
    classes = (CLASS_ID,)
    frame_stem = CLASS_ID

    def __init__(self) -> None:
        super().__init__("pallet_perception")
        self._guide = Guide()
        self._is_active = False
        for topic, type_name in messages.TOPIC_TYPES.items():
            self.outputs.advertise(topic, make.type_named(type_name))
        self._status = self.create_publisher(PickStatus, messages.STATUS, qos.RESULTS)
        self._load_points = self.create_publisher(PointCloud2, messages.LOAD_POINTS, qos.NEWEST)
        PickServices(self, self._active_guide)
        self.create_timer(messages.HEARTBEAT_SECONDS, self._send_status)

    def make_pipeline(self, settings: PalletSettings) -> PalletPipeline:
        return PalletPipeline(settings)

    def open_camera(self, receive: Callable[[Any], None]) -> DepthInput:
        return DepthInput(self, receive)

    def start_work(self) -> None:
        self._is_active = True

    def stop_work(self) -> None:
        self._guide.release()
        self._send_status()
        self._is_active = False

    def process(
        self, pipeline: PalletPipeline, frame: DepthFrame, situation: Situation
    ) -> Guidance:
        is_heard = self._load_points.get_subscription_count() > 0
        return self._guide.step(pipeline, frame, situation, with_load_points=is_heard)

    def publish(self, result: Guidance, placement: Placement, frames: FramePool) -> None:
        self.outputs.send(messages.frame_messages(make, result, placement, frames))
        if result.own is not None:
            self._load_points.publish(messages.load_points_message(make, result, placement))

    def warnings(self, result: Guidance) -> tuple[str, ...]:
        return result.warnings

    def markers(self, result: Guidance, _: Placement) -> list[Marker]:
        return guidance_markers(make, result)

    def draw(self, frame: DepthFrame, result: Guidance) -> Array:
        return drawing.draw_guidance(frame, result)

    def _active_guide(self) -> Guide:
        if not self._is_active:
            raise DepotError("the node is not active")
        return self._guide

    def _send_status(self) -> None:
        """Only the executor does, so that an older verdict can never overtake a newer one."""
        if self._is_active:
            self._status.publish(messages.status_message(make, self._guide.status(self.now())))


def main() -> None:
    run(PalletNode)


if __name__ == "__main__":
    main()
