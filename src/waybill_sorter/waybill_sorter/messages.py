"""Labels, parcels and decisions as ROS messages, for the node and for a bag of results alike."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Iterator

import numpy as np

from depot_core.frame_names import FramePool
from depot_core.message_maker import MessageMaker
from depot_core.messages import stamp_seconds
from depot_core.placement import Placement
from waybill_sorter.report import CLASS_ID
from waybill_sorter.result import Label, WaybillResult
from waybill_sorter.sorting.decision import Decision, Parcel, SortStep

FRAME_STEM = "parcel"
DECISIONS, PARCELS = "~/decisions", "~/parcels"
TOPIC_TYPES = {PARCELS: "depot_msgs/ParcelArray", DECISIONS: "depot_msgs/SortDecision"}
"""The topics that not every detector has."""

_UNKNOWN = (math.nan,) * 3


def frame_messages(
    make: MessageMaker,
    result: WaybillResult,
    step: SortStep,
    placement: Placement,
    frames: FramePool,
) -> Iterator[tuple[str, Any]]:
    """Each topic and its message, with `~/parcels` last. Decisions are not among them."""
    header = placement.header
    anchor = make.header(header.stamp, placement.anchor)
    names = [_tf_frame(parcel, placement, frames) for parcel in step.parcels]
    transforms = [
        make.transform(anchor, name, placement.optical_to_anchor @ parcel.motion.pose)
        for name, parcel in zip(names, step.parcels)
        if name and parcel.motion
    ]
    if transforms:
        yield "/tf", make("tf2_msgs/TFMessage", transforms=transforms)

    boxes = [_detection(make, *pair, placement) for pair in zip(result.labels, step.of_labels)]
    yield "~/detections", make("vision_msgs/Detection2DArray", header=header, detections=boxes)
    parcels = [
        make(
            "depot_msgs/Parcel",
            tf_frame=name,
            seen=bool(parcel.seen),
            decided=bool(parcel.decided),
            **_verdict(parcel),
        )
        for name, parcel in zip(names, step.parcels)
    ]
    yield PARCELS, make(TOPIC_TYPES[PARCELS], header=header, parcels=parcels)


def decision_message(
    make: MessageMaker, decision: Decision, placement: Placement | None, frames: FramePool
) -> Any:
    """`placement` is the latest frame's. A photo-eye can bring a decision before any frame."""
    stamp = make.time(max(decision.stamp, 0.0))
    if placement is not None and stamp_seconds(placement.header.stamp) == decision.stamp:
        stamp = placement.header.stamp  # Seconds in a float have lost the nanoseconds.
    reading, motion = decision.reading, decision.motion
    if motion is None:
        unknown = make("geometry_msgs/Quaternion", **dict.fromkeys("xyzw", math.nan))
        pose = make("geometry_msgs/Pose", position=make.point(_UNKNOWN), orientation=unknown)
        velocity = make.vector(_UNKNOWN)
    else:
        to_source = np.eye(4) if placement is None else placement.optical_to_source
        pose = make.pose(to_source @ motion.pose)
        velocity = make.vector(to_source[:3, :3] @ motion.velocity)
    return make(
        TOPIC_TYPES[DECISIONS],
        header=make.header(stamp, decision.frame_id),
        has_deadline=decision.deadline is not None,
        deadline=make.time(max(decision.deadline or 0.0, 0.0)),
        segments=list(reading.code.segments) if reading.code else [],
        confidence=float(reading.confidence),
        carrier=reading.carrier or "",
        tracking_number=reading.tracking_number or "",
        has_pose=motion is not None,
        pose=pose,
        velocity=velocity,
        tf_frame=_tf_frame(decision, placement, frames),
        sightings=int(decision.frames),
        triggered=bool(decision.triggered),
        **_verdict(decision),
    )


def _verdict(parcel: Parcel | Decision) -> dict[str, str]:
    code, route = parcel.reading.code, parcel.route
    return {
        "id": parcel.id,
        "sort_code": code.text if code else "",
        "chute": route.chute,
        "reason": route.reason.value if route.reason else "",
    }


def _tf_frame(parcel: Parcel | Decision, placement: Placement | None, frames: FramePool) -> str:
    if parcel.motion is None or parcel.slot is None or placement is None or not placement.anchor:
        return ""
    return frames.name(parcel.slot)


def _detection(
    make: MessageMaker, label: Label, parcel: Parcel | None, placement: Placement
) -> Any:
    box, pose = label.box, {}
    if parcel is not None and parcel.motion is not None:
        on_belt = make.pose(placement.optical_to_source @ parcel.motion.pose)
        pose["pose"] = make("geometry_msgs/PoseWithCovariance", pose=on_belt)
    unturned = replace(box, angle=0.0).bounds.tolist()
    found = make.hypothesis(CLASS_ID, label.score, **pose)
    detection = make.detection_2d(placement.header, parcel.id if parcel else "", found, unturned)
    detection.bbox.center.theta = math.remainder(box.angle, math.tau)
    return detection
