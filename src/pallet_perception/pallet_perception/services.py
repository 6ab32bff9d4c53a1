"""The pallet node's services, as requests to a Guide."""

from __future__ import annotations

from typing import Any, Callable

from depot_msgs.srv import CheckVolume, SelectTarget
from std_srvs.srv import Trigger

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.transforms import matrix_of
from depot_ros.detector_node import DetectorNode
from depot_ros.messages import make
from pallet_perception.guide import Guide
from pallet_perception.pick.selection import Request


class PickServices:
    """They answer in every lifecycle state. A refusal says why, and changes nothing."""

    def __init__(self, node: DetectorNode[Any, Any], active_guide: Callable[[], Guide]) -> None:
        """`active_guide` raises a DepotError while the node is not active."""
        self._node, self._guide = node, active_guide
        self._serve(SelectTarget, "~/select_target", self._select)
        self._serve(Trigger, "~/release_target", self._release)
        self._serve(Trigger, "~/set_down", self._set_down)
        self._serve(CheckVolume, "~/check_volume", self._check_volume)

    def _serve(self, service: Any, name: str, answer: Callable[[Any], Any]) -> None:
        def answer_or_refuse(request: Any, refusal: Any) -> Any:
            try:
                return answer(request)
            except DepotError as error:
                refusal.message = str(error)
                return refusal

        self._node.create_service(service, name, answer_or_refuse)

    def _select(self, request: Any) -> Any:
        frame_id = request.expected.header.frame_id
        target = self._guide().select(
            Request(
                id=request.id,
                expected=_matrix(request.expected) if frame_id else None,
                frame_id=frame_id,
                tolerance=request.tolerance,
                height_tolerance=request.height_tolerance,
                yaw_tolerance=request.yaw_tolerance,
                length=request.length,
            )
        )
        message = f"pallet {target.id} is the target"
        self._node.get_logger().info(message.capitalize())
        fixed_frame = self._node.get_parameter("fixed_frame").value
        pose = make.pose_stamped(make.header(make.time(self._node.now()), fixed_frame), target.pose)
        return SelectTarget.Response(success=True, message=message, id=target.id, pose=pose)

    def _release(self, _: Any) -> Any:
        self._guide().release()
        return Trigger.Response(success=True, message="there is no target")

    def _set_down(self, _: Any) -> Any:
        self._guide().set_down()
        return Trigger.Response(success=True, message="the pallet stays where it is")

    def _check_volume(self, request: Any) -> Any:
        frame_id, size = request.pose.header.frame_id, request.size
        if not frame_id:
            raise DepotError("the pose has no frame_id")
        state, message, share = self._guide().check_volume(
            _matrix(request.pose), frame_id, (size.x, size.y, size.z), self._node.now()
        )
        return CheckVolume.Response(state=int(state), message=message, seen_share=share)


def _matrix(stamped: Any) -> Array:
    return matrix_of(stamped.pose.position, stamped.pose.orientation)
