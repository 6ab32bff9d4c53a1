"""A pallet result as JSON values and as lines of text."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np

from depot_core.arrays import Array
from depot_core.transforms import quaternion_from_matrix
from pallet_perception.guide import Guidance
from pallet_perception.result import CLASS_ID, Pallet, PalletResult

POCKET_STATES = {True: "clear", False: "blocked", None: "not seen"}


def to_json(result: PalletResult) -> dict[str, Any]:
    """`detections` and `unconfirmed`, in Python's own types."""
    return {
        "detections": [_pallet_to_json(pallet) for pallet in result.pallets],
        "unconfirmed": [_plain(dataclasses.asdict(box)) for box in result.unconfirmed],
    }


def guidance_to_json(guidance: Guidance, anchor: str) -> dict[str, Any]:
    """As `to_json`, with each pallet's `id` and its `tracked` pose in `anchor`, and the pick."""
    line, status, dock = to_json(guidance.result), guidance.status, guidance.dock
    for detection, track in zip(line["detections"], guidance.tracks):
        tracked = {**_pose(anchor, track.pose), "covariance": track.covariance.ravel()}
        detection.update(id=track.id, tracked=_plain(tracked))
    left, right = (tine._asdict() for tine in status.fit.tines) if status.fit else (None, None)
    pick = {
        "dock_pose": dock and {**_pose(anchor, dock.pose), "stamp": dock.stamp},
        "status": {
            "state": status.state.name.lower(),
            "ok_to_enter": status.ok_to_enter,
            "reason_code": status.judgement.reason.name.lower(),
            "reason": status.judgement.words,
            "target_id": status.target_id,
            "carried_id": status.carried_id,
            "predicted": status.predicted,
            "forks_behind": status.forks_behind,
            "left_tine": left,
            "right_tine": right,
            "stacked_ids": status.stacked_ids,
            **status.figures(),
        },
    }
    return {**line, **_plain(pick)}


def _pose(frame_id: str, pose: Array) -> dict[str, Any]:
    orientation = quaternion_from_matrix(pose)
    return {"frame_id": frame_id, "position": pose[:3, 3], "orientation": orientation}


def to_text(result: PalletResult) -> list[str]:
    """One line for each pallet and for each detection that got no pose."""
    lines = []
    for pallet in result.pallets:
        x, y, z = pallet.position
        width = "not seen" if pallet.face_width is None else f"{pallet.face_width:.3f} m"
        left, right = (POCKET_STATES[pocket.clear] for pocket in pallet.pockets)
        lines.append(
            f"{pallet.pallet_type or CLASS_ID} at x {x:+.3f} y {y:+.3f} z {z:.3f} m, "
            f"yaw {yaw_text(pallet)}, width {width}, pockets {left} / {right}, "
            f"score {pallet.score:.2f}"
        )
    if not lines:
        lines.append("no pallet")
    lines += [f"unconfirmed, score {box.score:.2f}: {box.reason}" for box in result.unconfirmed]
    return lines


def yaw_text(pallet: Pallet) -> str:
    """The yaw for people to read. Adding 0.0 turns -0.0 into 0.0."""
    return f"{round(yaw_degrees(pallet), 1) + 0.0:+.1f} deg"


def yaw_degrees(pallet: Pallet) -> float:
    """The turn about the pallet's +z from the camera's heading to its +x. Left is positive."""
    along_x, along_y, _ = pallet.rotation[2]
    return math.degrees(math.atan2(-along_y, along_x))


def _pallet_to_json(pallet: Pallet) -> Any:
    return _plain(
        {
            "class_id": CLASS_ID,
            "score": pallet.score,
            "bbox": pallet.bbox,
            "position": pallet.position,
            "orientation": quaternion_from_matrix(pallet.rotation),
            "covariance": pallet.covariance.reshape(36),
            "face_width": pallet.face_width,
            "face_height": pallet.face_height,
            "blocks": pallet.blocks,
            "pockets": [dataclasses.asdict(pocket) for pocket in pallet.pockets],
            "pallet_type": pallet.pallet_type,
            "length": pallet.length,
            "outline": pallet.outline,
        }
    )


def _plain(value: Any) -> Any:
    """The value without NumPy's types, and with null for what JSON has no number for."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
