"""The pallet node's work on a bag."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, Iterator, Sequence

from depot_cli.replay.pallet_targets import TargetPlan
from depot_cli.replay.steps import Follower, Messages, Outcome, Replayer, only
from depot_core.bags.inputs import DEPTH
from depot_core.bags.making import make
from depot_core.bags.playback import PlacedFrame
from depot_core.frame_names import FramePool
from pallet_perception import drawing, messages, report
from pallet_perception.guide import Guidance, Guide
from pallet_perception.markers import guidance_markers
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.result import CLASS_ID

_POSE = ("frame_id", "position", "orientation")


class PalletFollower(Follower):
    """Runs the node's Guide, and calls it as the node's services and its timer would."""

    def __init__(self, pipeline: PalletPipeline, frames: FramePool, targets: Sequence[str]) -> None:
        self._pipeline, self._frames = pipeline, frames
        self._guide = Guide()
        self._plan = TargetPlan(targets)
        self._status_at = math.nan

    def step(self, placed: PlacedFrame) -> Guidance:
        self._plan.ask(self._guide, placed.seconds)
        self._status_at = placed.situation.now
        return self._guide.step(self._pipeline, placed.frame, placed.situation)

    def describe(self, placed: PlacedFrame, result: Guidance) -> Outcome:
        fields = report.guidance_to_json(result, placed.situation.placement.anchor)
        status = fields["status"]
        is_picking = self._plan.has_requests or status["state"] != "idle"
        return Outcome(
            fields,
            result.warnings,
            f"{status['state']}: {status['reason_code'].replace('_', ' ')}" if is_picking else "",
            partial(_text, result, is_picking),
            partial(drawing.draw_guidance, placed.frame, result),
            partial(self._messages, placed, result),
        )

    def tick(self, now: float) -> Messages:
        if not abs(now - self._status_at) >= messages.HEARTBEAT_SECONDS:
            return ()
        self._status_at = now
        return [(messages.STATUS, messages.status_message(make, self._guide.status(now)))]

    def unmet_requests(self) -> list[str]:
        return self._plan.unmet()

    def _messages(self, placed: PlacedFrame, guidance: Guidance) -> Iterator[tuple[str, Any]]:
        placement, lifetime = placed.situation.placement, placed.situation.settings.camera_timeout
        yield from messages.frame_messages(make, guidance, placement, self._frames)
        yield messages.STATUS, messages.status_message(make, guidance.status)
        yield messages.LOAD_POINTS, messages.load_points_message(make, guidance, placement)
        anchor = make.header(placement.header.stamp, placement.anchor)
        yield "~/markers", make.marker_array(anchor, guidance_markers(make, guidance), lifetime)


def _text(guidance: Guidance, is_picking: bool) -> list[str]:
    lines = report.to_text(guidance.result)
    for index, track in enumerate(guidance.tracks[: len(guidance.result.pallets)]):
        lines[index] = f"id {track.id}: {lines[index]}"
    if is_picking:
        status = guidance.status
        verdict = "ok to enter" if status.ok_to_enter else "not ok to enter"
        lines.append(f"{status.state.name.lower()}, {verdict}: {status.judgement.words}")
    return lines


def _baseline_facts(fields: dict[str, Any]) -> dict[str, Any]:
    """What a truck acts on. Covariances and words for people are left free to change."""
    detections = [
        {
            **only(found, ("class_id", "id", "score", "bbox", "position", "orientation")),
            **only(found, ("face_width", "pallet_type")),
            "pockets": [only(pocket, ("y", "z", "clear")) for pocket in found["pockets"]],
            "tracked": only(found["tracked"], _POSE),
        }
        for found in fields["detections"]
    ]
    status = ("state", "ok_to_enter", "reason_code", "target_id", "carried_id", "predicted")
    return {
        "detections": detections,
        "dock_pose": fields["dock_pose"] and only(fields["dock_pose"], _POSE),
        "status": only(fields["status"], status),
    }


REPLAYER = Replayer(DEPTH, CLASS_ID, PalletFollower, _baseline_facts, needs_odometry=True)
