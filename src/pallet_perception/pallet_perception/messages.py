"""A frame's guidance as ROS messages, for the node and for a bag of results alike."""

from __future__ import annotations

import math
from typing import Any, Iterator

import numpy as np

from depot_core.frame_names import FramePool
from depot_core.message_maker import MessageMaker
from depot_core.placement import Placement
from depot_core.points import transformed
from depot_core.transforms import moved, rigid_transform
from pallet_perception.guide import Guidance
from pallet_perception.pick.fit import Clearance
from pallet_perception.pick.status import Status
from pallet_perception.result import CLASS_ID, Pallet, Pocket

DOCK_POSE, STATUS, LOAD_POINTS = "detected_dock_pose", "~/status", "~/load_points"
# With `max_frame_age`, this stops a truck within 0.3 s of its camera.
HEARTBEAT_SECONDS = 0.04
TOPIC_TYPES = {
    "~/detections_3d": "vision_msgs/Detection3DArray",
    "~/pallets": "depot_msgs/PalletArray",
    DOCK_POSE: "geometry_msgs/PoseStamped",
}
"""The topics of `frame_messages` that not every detector has."""

_POCKET_STATES = {True: "CLEAR", False: "BLOCKED", None: "NOT_SEEN"}
_UNKNOWN_CLEARANCE = Clearance(*[math.nan] * 4)


def frame_messages(
    make: MessageMaker, guidance: Guidance, placement: Placement, frames: FramePool
) -> Iterator[tuple[str, Any]]:
    """Each topic and its message, the most urgent first. `~/pallets` is last."""
    header, to_source = placement.header, placement.optical_to_source
    if (dock := guidance.dock) is not None:
        stamp = make.time(dock.stamp) if dock.predicted else header.stamp
        yield DOCK_POSE, make.pose_stamped(make.header(stamp, placement.anchor), dock.pose)

    anchor = make.header(header.stamp, placement.anchor)
    names = [frames.name(track.slot) if placement.anchor else "" for track in guidance.tracks]
    transforms = [make.transform(anchor, n, t.pose) for n, t in zip(names, guidance.tracks) if n]
    if transforms:
        yield "/tf", make("tf2_msgs/TFMessage", transforms=transforms)

    boxes_2d, boxes_3d, pallets = [], [], []
    for pallet, track, name in zip(guidance.result.pallets, guidance.tracks, names):
        origin = rigid_transform(pallet.rotation, pallet.position)
        pose = make.pose_with_covariance(origin, pallet.covariance, to_source)
        found = make.hypothesis(CLASS_ID, pallet.score, pose=pose)
        centre, size = pallet.box()
        middle = make.point((to_source @ moved(origin, centre))[:3, 3])
        box_pose = make("geometry_msgs/Pose", position=middle, orientation=pose.pose.orientation)
        box = make("vision_msgs/BoundingBox3D", center=box_pose, size=make.vector(size))
        boxes_2d.append(make.detection_2d(header, track.id, found, pallet.bbox))
        boxes_3d.append(
            make("vision_msgs/Detection3D", header=header, id=track.id, results=[found], bbox=box)
        )
        pallets.append(_pallet(make, pallet, track.id, name, pose))
    yield "~/detections", make("vision_msgs/Detection2DArray", header=header, detections=boxes_2d)
    for topic, content in (
        ("~/detections_3d", {"detections": boxes_3d}),
        ("~/pallets", {"pallets": pallets}),
    ):
        yield topic, make(TOPIC_TYPES[topic], header=header, **content)


def load_points_message(make: MessageMaker, guidance: Guidance, placement: Placement) -> Any:
    """In the camera's frame, from which a costmap traces its rays."""
    points = transformed(placement.optical_to_source, guidance.load_points())
    return make.cloud(placement.header, points.T)


def status_message(make: MessageMaker, status: Status) -> Any:
    fit = status.fit
    left, right = (
        make("depot_msgs/TineClearance", **tine._asdict())
        for tine in (fit.tines if fit else [_UNKNOWN_CLEARANCE] * 2)
    )
    return make(
        "depot_msgs/PickStatus",
        header=make.header(make.time(status.stamp), status.fork_frame),
        state=int(status.state),
        ok_to_enter=status.ok_to_enter,
        reason_code=int(status.judgement.reason),
        reason=status.judgement.words,
        target_id=status.target_id or "",
        carried_id=status.carried_id or "",
        predicted=status.predicted,
        forks_behind=status.forks_behind,
        left_tine=left,
        right_tine=right,
        stacked_ids=list(status.stacked_ids),
        **{name: _or_nan(value) for name, value in status.figures().items()},
    )


def _pallet(make: MessageMaker, pallet: Pallet, identity: str, tf_frame: str, pose: Any) -> Any:
    return make(
        "depot_msgs/Pallet",
        id=identity,
        tf_frame=tf_frame,
        score=float(pallet.score),
        pose=pose,
        face_width=_or_nan(pallet.face_width),
        face_height=_or_nan(pallet.face_height),
        block_widths=np.array([_or_nan(width) for width in pallet.blocks]),
        pockets=[_pocket(make, pocket) for pocket in pallet.pockets],
        pallet_type=pallet.pallet_type or "",
        length=_or_nan(pallet.length),
    )


def _pocket(make: MessageMaker, pocket: Pocket) -> Any:
    message = make.type_named("depot_msgs/Pocket")
    return message(
        state=getattr(message, _POCKET_STATES[pocket.clear]),
        y=float(pocket.y),
        z=float(pocket.z),
        width=float(pocket.width),
        height=float(pocket.height),
        seen_depth=float(pocket.seen_depth),
    )


def _or_nan(length: float | None) -> float:
    return math.nan if length is None else float(length)
