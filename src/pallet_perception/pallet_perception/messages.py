"""A pallet result as ROS messages."""

from __future__ import annotations

import math
from functools import partial
from typing import Iterator, Sequence

import numpy as np
from depot_msgs import msg
from geometry_msgs.msg import Pose, PoseWithCovariance, TransformStamped
from vision_msgs.msg import BoundingBox3D, Detection2D, Detection3D
from visualization_msgs.msg import Marker

from depot_core.arrays import Array
from depot_ros import messages
from depot_ros.frame_names import FramePool
from depot_ros.placement import Placement
from pallet_perception.drawing import POCKET_COLOURS
from pallet_perception.result import CLASS_ID, Pallet, PalletResult, Pocket

_FACE_THICKNESS = 0.02
_POCKET_STATES = {True: msg.Pocket.CLEAR, False: msg.Pocket.BLOCKED, None: msg.Pocket.NOT_SEEN}
_PALLET_COLOUR = (1, 0.7, 0.2, 0.5)
_WHITE = (1, 1, 1, 1)


class PalletMessages:
    """What one frame puts on each topic. Nothing here is made twice."""

    def __init__(self, result: PalletResult, placement: Placement, frames: FramePool) -> None:
        self.detections_2d: list[Detection2D] = []
        self.detections_3d: list[Detection3D] = []
        self.pallets: list[msg.Pallet] = []
        self.transforms: list[TransformStamped] = []
        for rank, pallet in enumerate(result.pallets):
            tf_frame = frames.name(rank) if placement.anchor.frame_id else ""
            self._add(pallet, str(rank), tf_frame, placement)

    def _add(self, pallet: Pallet, identity: str, tf_frame: str, placement: Placement) -> None:
        header, to_source = placement.header, placement.optical_to_source
        origin = messages.rigid_transform(pallet.rotation, pallet.position)
        found = messages.hypothesis(CLASS_ID, pallet.score)
        found.pose = messages.pose_with_covariance(origin, pallet.covariance, to_source)
        centre, size = _box(pallet)
        box_pose = Pose(
            position=messages.point((to_source @ _moved(origin, centre))[:3, 3]),
            orientation=found.pose.pose.orientation,
        )
        box = BoundingBox3D(center=box_pose, size=messages.vector(size))
        self.detections_2d.append(messages.detection_2d(header, identity, found, pallet.bbox))
        self.detections_3d.append(
            Detection3D(header=header, id=identity, results=[found], bbox=box)
        )
        self.pallets.append(_pallet(pallet, identity, tf_frame, found.pose))
        if tf_frame:
            in_anchor = placement.optical_to_anchor @ origin
            self.transforms.append(messages.transform(placement.anchor, tf_frame, in_anchor))


def pallet_markers(result: PalletResult, placement: Placement) -> list[Marker]:
    """For each pallet a box, its pockets in the colour of their state, an arrow and a label."""
    return [
        marker
        for rank, pallet in enumerate(result.pallets)
        for marker in _markers(pallet, rank, placement.optical_to_anchor)
    ]


def _markers(pallet: Pallet, rank: int, to_anchor: Array) -> Iterator[Marker]:
    at = partial(_moved, to_anchor @ messages.rigid_transform(pallet.rotation, pallet.position))
    centre, size = _box(pallet)
    yield messages.marker("pallets", Marker.CUBE, at(centre), size, _PALLET_COLOUR)
    for pocket in pallet.pockets:
        opening = (_FACE_THICKNESS, pocket.width, pocket.height)
        blue, green, red = np.divide(POCKET_COLOURS[pocket.clear], 255)
        middle = at((0, pocket.y, pocket.z))
        yield messages.marker("pockets", Marker.CUBE, middle, opening, (red, green, blue, 1))
    yield messages.marker("entry", Marker.ARROW, at((-0.4, 0, 0)), (0.4, 0.03, 0.03), _WHITE)
    above = at((0, 0, size[2] + 0.15))
    label = messages.marker("labels", Marker.TEXT_VIEW_FACING, above, (0.1, 0.1, 0.1), _WHITE)
    label.text = f"{rank}: {pallet.pallet_type or CLASS_ID}"
    yield label


def _box(pallet: Pallet) -> tuple[Array, Array]:
    """Centre and size in the pallet's frame. With no known length, it is a slab at the face."""
    corners = (pallet.outline - pallet.position) @ pallet.rotation
    low, high = corners.min(axis=0), corners.max(axis=0)
    low[0], high[0] = 0.0, pallet.length or _FACE_THICKNESS
    return (low + high) / 2, high - low


def _moved(origin: Array, offset: Array | Sequence[float]) -> Array:
    moved = origin.copy()
    moved[:3, 3] += origin[:3, :3] @ np.asarray(offset)
    return moved


def _pallet(pallet: Pallet, identity: str, tf_frame: str, pose: PoseWithCovariance) -> msg.Pallet:
    return msg.Pallet(
        id=identity,
        tf_frame=tf_frame,
        score=float(pallet.score),
        pose=pose,
        face_width=_or_nan(pallet.face_width),
        face_height=_or_nan(pallet.face_height),
        block_widths=np.array([_or_nan(width) for width in pallet.blocks]),
        pockets=[_pocket(pocket) for pocket in pallet.pockets],
        pallet_type=pallet.pallet_type or "",
        length=_or_nan(pallet.length),
    )


def _pocket(pocket: Pocket) -> msg.Pocket:
    return msg.Pocket(
        state=_POCKET_STATES[pocket.clear],
        y=float(pocket.y),
        z=float(pocket.z),
        width=float(pocket.width),
        height=float(pocket.height),
        seen_depth=float(pocket.seen_depth),
    )


def _or_nan(length: float | None) -> float:
    return math.nan if length is None else float(length)
