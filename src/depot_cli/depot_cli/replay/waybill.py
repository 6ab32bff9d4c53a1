"""The waybill node's work on a bag."""

from __future__ import annotations

import dataclasses
from functools import partial
from typing import Any, Iterator, Sequence

from depot_cli.replay.steps import Follower, Messages, Outcome, Replayer, only
from depot_core.bags.inputs import PICTURES, Sensor, naming
from depot_core.bags.making import make
from depot_core.bags.playback import PlacedFrame, SensorReading
from depot_core.frame_names import FramePool
from depot_core.placement import Placement
from waybill_sorter import belt_messages, drawing, messages, report
from waybill_sorter.belt_messages import BELT_SPEED, TRIGGER
from waybill_sorter.markers import step_markers
from waybill_sorter.result import WaybillResult
from waybill_sorter.sorting.decision import Decision, SortStep
from waybill_sorter.sorting.sorter import Sorter

_RUN = "replay"
"""Ids are the same each time, and cannot be taken for a live node's."""
_TICK_SECONDS = 0.02
_VERDICT = ("sort_code", "carrier", "tracking_number", "chute", "reason")


class WaybillFollower(Follower):
    """Runs the node's Sorter, and calls it as the node's subscriptions and its timer would."""

    def __init__(self, pipeline: Any, frames: FramePool, _targets: Sequence[str]) -> None:
        self._pipeline, self._frames = pipeline, frames
        self._sorter = Sorter(pipeline.settings, _RUN)
        self._placement: Placement | None = None
        self._untold: list[Decision] = []

    def step(self, placed: PlacedFrame) -> tuple[WaybillResult, SortStep]:
        self._placement = placed.situation.placement
        result = self._pipeline.process(placed.frame)
        return result, self._sorter.step(placed.frame, result, placed.heard_at)

    def describe(self, placed: PlacedFrame, result: tuple[WaybillResult, SortStep]) -> Outcome:
        found, step = result
        routes = [self._sorter.router.route_label(label) for label in found.labels]
        return Outcome(
            report.step_to_json(placed.frame, found, routes, step),
            self._sorter.warnings,
            "",
            partial(report.step_to_text, found, routes, step),
            partial(drawing.draw_step, placed.frame, found, step),
            partial(self._messages, placed, found, step, self._announced(step.decisions)),
        )

    def tick(self, now: float) -> Messages:
        return self._announced(self._sorter.tick(now))

    def hear(self, reading: SensorReading) -> None:
        at = belt_messages.moment(reading.message, reading.heard_at)
        if reading.name == TRIGGER:
            self._sorter.trigger(at, belt_messages.is_blocked(reading.message))
        else:
            self._sorter.belt_speed(at, belt_messages.speed(reading.message))

    def finish(self) -> Messages:
        return self._announced(self._sorter.finish())

    def completed(self, outcome: Outcome) -> Outcome:
        decisions, self._untold = self._untold, []
        return dataclasses.replace(
            outcome,
            fields={**outcome.fields, "decisions": list(map(report.decision_to_json, decisions))},
            text=lambda: [*outcome.text(), *map(report.decision_text, decisions)],
        )

    def _announced(self, decisions: Sequence[Decision]) -> Messages:
        self._untold += decisions
        placement, frames = self._placement, self._frames
        return (
            (messages.DECISIONS, messages.decision_message(make, decision, placement, frames))
            for decision in decisions
        )

    def _messages(
        self, placed: PlacedFrame, found: WaybillResult, step: SortStep, decisions: Messages
    ) -> Iterator[tuple[str, Any]]:
        placement, lifetime = placed.situation.placement, placed.situation.settings.camera_timeout
        yield from decisions
        yield from messages.frame_messages(make, found, step, placement, self._frames)
        anchor = make.header(placement.header.stamp, placement.anchor)
        yield "~/markers", make.marker_array(anchor, step_markers(make, step, placement), lifetime)


def _baseline_facts(fields: dict[str, Any]) -> dict[str, Any]:
    """What was read, and what an arm acts on. Confidences and times are left free to change."""
    of_label = ("class_id", "id", "score", "bbox", "angle_deg", *_VERDICT)
    of_decision = ("id", *_VERDICT, "triggered", "position", "orientation")
    return {
        "detections": [only(found, of_label) for found in fields["detections"]],
        "decisions": [only(decision, of_decision) for decision in fields["decisions"]],
    }


def _sensor(name: str, option: str, *usual_names: str) -> Sensor:
    type_names = tuple(kind.replace("/", "/msg/") for kind in belt_messages.TOPIC_TYPES[name])
    return Sensor(name, type_names, naming(*usual_names), option)


_SENSORS = (
    _sensor(TRIGGER, "--trigger-topic", "trigger", "photo_?(eye|cell)", "light_?barrier"),
    _sensor(BELT_SPEED, "--speed-topic", "(belt|conveyor)[/_]?(speed|velocity)"),
)
REPLAYER = Replayer(
    dataclasses.replace(PICTURES, sensors=_SENSORS),
    messages.FRAME_STEM,
    WaybillFollower,
    _baseline_facts,
    tick_seconds=_TICK_SECONDS,
    frames_are_private=True,
)
