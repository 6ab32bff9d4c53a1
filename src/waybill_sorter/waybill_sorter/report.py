"""Labels and decisions as JSON values and as lines of text. A suspected code is never shown."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from depot_core.frame import ImageFrame
from depot_core.transforms import quaternion_from_matrix
from waybill_sorter.result import Label, WaybillResult
from waybill_sorter.sorting.decision import Decision, Motion, Parcel, Reading, Route, SortStep

CLASS_ID = "waybill"


def to_json(frame: ImageFrame, result: WaybillResult, routes: Sequence[Route]) -> dict[str, Any]:
    """`detections`, in Python's own types. There is a route for each label."""
    return {"detections": [_label_to_json(frame, *pair) for pair in zip(result.labels, routes)]}


def step_to_json(
    frame: ImageFrame, result: WaybillResult, routes: Sequence[Route], step: SortStep
) -> dict[str, Any]:
    """As `to_json`, with each label's `id`, and in `tracked` what all frames have shown of it."""
    line = to_json(frame, result, routes)
    for detection, parcel in zip(line["detections"], step.of_labels):
        detection.update(id=parcel and parcel.id, tracked=parcel and _parcel_to_json(parcel))
    return {**line, "belt_speed": step.belt_speed}


def decision_to_json(decision: Decision) -> dict[str, Any]:
    return {
        "id": decision.id,
        "stamp": decision.stamp,
        "deadline": decision.deadline,
        **_verdict(decision.reading, decision.route),
        **_motion(decision.motion),
        "frames": decision.frames,
        "triggered": decision.triggered,
    }


def to_text(result: WaybillResult, routes: Sequence[Route]) -> list[str]:
    """One line for each label."""
    lines = [
        f"{_verdict_text(label, route)}; at {label.box.x:.0f}, {label.box.y:.0f} px, "
        f"turned {angle_text(label)}, score {label.score:.2f}"
        for label, route in zip(result.labels, routes)
    ]
    return lines or ["no label"]


def step_to_text(result: WaybillResult, routes: Sequence[Route], step: SortStep) -> list[str]:
    """The same, with each label's id."""
    lines = to_text(result, routes)
    for index, parcel in enumerate(step.of_labels):
        lines[index] = f"{parcel.id if parcel else 'not followed'}: {lines[index]}"
    return lines


def decision_text(decision: Decision) -> str:
    text = f"decided {decision.id}: {_verdict_text(decision.reading, decision.route)}"
    text += f"; seen {decision.frames} time{'' if decision.frames == 1 else 's'}"
    if decision.deadline is not None:
        text += f", {decision.deadline - decision.stamp:.2f} s before the line"
    return text


def route_text(route: Route) -> str:
    reason = f" ({route.reason.value.replace('_', ' ')})" if route.reason else ""
    return f"chute {route.chute}{reason}"


def angle_text(label: Label) -> str:
    return f"{round(label.angle_deg):+d} deg"


def _verdict_text(read: Label | Reading, route: Route) -> str:
    known = ", ".join(filter(None, (read.carrier, read.tracking_number)))
    code = read.code.text if read.code else "no code"
    return f"{code}{f' ({known})' if known else ''} -> {route_text(route)}"


def _label_to_json(frame: ImageFrame, label: Label, route: Route) -> dict[str, Any]:
    height, width = frame.pixels.shape[:2]
    return {
        "class_id": CLASS_ID,
        "score": float(label.score),
        "bbox": np.clip(label.box.bounds, 0, (width, height) * 2).round(2).tolist(),
        "corners": label.box.corners.round(2).tolist(),
        "angle_deg": round(label.angle_deg, 2) + 0.0,  # Not -0.0.
        **_verdict(label, route),
    }


def _parcel_to_json(parcel: Parcel) -> dict[str, Any]:
    verdict = _verdict(parcel.reading, parcel.route)
    return {**verdict, "decided": parcel.decided, **_motion(parcel.motion)}


def _verdict(read: Label | Reading, route: Route) -> dict[str, Any]:
    return {
        "sort_code": read.code and read.code.text,
        "segments": read.code and list(read.code.segments),
        "confidence": read.code and float(read.confidence),
        "carrier": read.carrier,
        "tracking_number": read.tracking_number,
        "chute": route.chute,
        "reason": route.reason and route.reason.value,
    }


def _motion(motion: Motion | None) -> dict[str, Any]:
    return {
        "position": motion and motion.pose[:3, 3].tolist(),
        "orientation": motion and quaternion_from_matrix(motion.pose).tolist(),
        "velocity": motion and motion.velocity.tolist(),
    }
