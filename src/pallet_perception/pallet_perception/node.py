"""The ROS 2 node: depth in, pallet poses out."""

from __future__ import annotations

from typing import Any, Callable

from depot_msgs.msg import PalletArray
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_ros import qos
from depot_ros.camera_input import DepthInput
from depot_ros.detector_node import DetectorNode
from depot_ros.frame_names import FramePool
from depot_ros.placement import Placement
from depot_ros.run import run
from pallet_perception import drawing
from pallet_perception.messages import PalletMessages, pallet_markers
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.result import CLASS_ID, PalletResult
from pallet_perception.settings import PalletSettings


class PalletNode(DetectorNode[DepthFrame, PalletResult]):
    """Each frame stands alone: a pallet's id is its rank by distance in that frame."""

    settings_kind = PalletSettings
    method = "Faster R-CNN with guided anchors on depth, then a fit of the entry face"
    classes = (CLASS_ID,)
    frame_stem = CLASS_ID

    def __init__(self) -> None:
        super().__init__("pallet_perception")
        self._boxes = self.create_publisher(Detection3DArray, "~/detections_3d", qos.RESULTS)
        self._pallets = self.create_publisher(PalletArray, "~/pallets", qos.RESULTS)

    def make_pipeline(self, settings: PalletSettings) -> PalletPipeline:
        return PalletPipeline(settings)

    def open_camera(self, receive: Callable[[Any], None]) -> DepthInput:
        return DepthInput(self, receive)

    def publish(self, result: PalletResult, placement: Placement, frames: FramePool) -> None:
        header = placement.header
        made = PalletMessages(result, placement, frames)
        self.outputs.transforms(made.transforms)
        self.outputs.detections(header, made.detections_2d)
        self._boxes.publish(Detection3DArray(header=header, detections=made.detections_3d))
        self._pallets.publish(PalletArray(header=header, pallets=made.pallets))

    def markers(self, result: PalletResult, placement: Placement) -> list[Marker]:
        return pallet_markers(result, placement)

    def draw(self, frame: DepthFrame, result: PalletResult) -> Array:
        return drawing.draw(frame, result)


def main() -> None:
    run(PalletNode)


if __name__ == "__main__":
    main()
