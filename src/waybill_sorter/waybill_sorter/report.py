"""Labels and decisions as JSON values and as lines of text. A suspected code is never shown."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from depot_core.frame import ImageFrame
from depot_core.transforms import quaternion_from_matrix
from waybill_sorter.result import Label, WaybillResult
from waybill_sorter.sorting.decision import Decision, Motion, Reading, Route, SortStep

CLASS_ID = "waybill"


def to_json(frame: ImageFrame, result: WaybillResult, routes: Sequence[Route]) -> dict[str, Any]:
    """`detections`, in Python's own types. There is a route for each label."""
    return {"detections": [_label_to_json(frame, *pair) for pair in zip(result.labels, routes)]}


def step_to_json(
    frame: ImageFrame, result: WaybillResult, routes: Sequence[Route], step: SortStep
) -> dict[str, Any]:
    """As `to_json`, but a followed label has its parcel's id and verdict, from all frames."""
    line = to_json(frame, result, routes)
    for detection, parcel in zip(line["detections"], step.of_labels):
        alone = {name: detection[name] for name in ("sort_code", "confidence", "reason")}
        detection.update(id=None, decided=False, **_motion(None), this_frame=alone)
        if parcel is not None:
            detection.update(_verdict(parcel.reading, parcel.route), **_motion(parcel.motion))
            detection.update(id=parcel.id, decided=parcel.decided)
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
    lines = [_label_text(label, label, route) for label, route in zip(result.labels, routes)]
    return lines or ["no label"]


def step_to_text(result: WaybillResult, routes: Sequence[Route], step: SortStep) -> list[str]:
    """The same, but a followed label has its parcel's id and verdict."""
    lines = to_text(result, routes)
    for index, (label, parcel) in enumerate(zip(result.labels, step.of_labels)):
        if parcel is not None:
            lines[index] = f"{parcel.id}: {_label_text(label, parcel.reading, parcel.route)}"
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


def _label_text(label: Label, read: Label | Reading, route: Route) -> str:
    where = f"at {label.box.x:.0f}, {label.box.y:.0f} px, turned {angle_text(label)}"
    return f"{_verdict_text(read, route)}; {where}, score {label.score:.2f}"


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
