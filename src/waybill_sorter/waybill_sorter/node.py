"""The ROS 2 node: pictures of a belt in, and one decision for each parcel out."""

from __future__ import annotations

import time
from collections import Counter
from typing import Any, Callable, Iterable, NamedTuple

from visualization_msgs.msg import Marker

from depot_core.arrays import Array
from depot_core.frame import ImageFrame
from depot_core.frame_names import FramePool
from depot_core.placement import Placement, Situation
from depot_ros.camera_input import ImageInput
from depot_ros.decision_topic import DecisionTopic
from depot_ros.detector_node import DetectorNode
from depot_ros.followed_topic import FollowedTopic, Form
from depot_ros.messages import make
from depot_ros.run import run
from waybill_sorter import belt_messages, drawing, messages
from waybill_sorter.markers import step_markers
from waybill_sorter.pipeline import WaybillPipeline
from waybill_sorter.report import CLASS_ID
from waybill_sorter.result import WaybillResult
from waybill_sorter.settings import ReadingSettings
from waybill_sorter.sorting.decision import Decision, SortStep
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.sorter import Sorter

_TICK_SECONDS = 0.02
_SENSOR_MESSAGES_KEPT = 100


class Sorted(NamedTuple):
    """A frame's labels, and what sorting made of them."""

    result: WaybillResult
    step: SortStep


class WaybillNode(DetectorNode[ImageFrame, Sorted]):
    """One sorter serves from start to end, so that no transition repeats a parcel."""

    settings_kind = WaybillSettings
    method = "YOLOv4 finds labels and logos, a position prior places the sort code, and it is read"
    classes = (CLASS_ID,)
    frame_stem = messages.FRAME_STEM

    def __init__(self) -> None:
        super().__init__("waybill_sorter")
        self._sorter = Sorter(WaybillSettings())
        self._frames = FramePool(self.frame_stem)
        self._placement: Placement | None = None
        self._ticker: Any = None
        self._counts: Counter[str] = Counter()
        types = {topic: make.type_named(name) for topic, name in messages.TOPIC_TYPES.items()}
        self.outputs.advertise(messages.PARCELS, types[messages.PARCELS])
        self._decisions = DecisionTopic(self, messages.DECISIONS, types[messages.DECISIONS])

    def pipeline_settings(self, settings: WaybillSettings) -> ReadingSettings:
        names = [declared.name for declared in ReadingSettings.declarations()]
        return ReadingSettings().updated({name: getattr(settings, name) for name in names})

    def make_pipeline(self, settings: ReadingSettings) -> WaybillPipeline:
        return WaybillPipeline(settings)

    def adopt(self, settings: WaybillSettings, frames: FramePool) -> None:
        self._sorter.configure(settings)
        self._frames = frames

    def open_camera(self, receive: Callable[[Any], None]) -> ImageInput:
        camera = ImageInput(self, receive)
        for topic, type_names in belt_messages.TOPIC_TYPES.items():
            forms = [Form(make.type_named(name)) for name in type_names]
            hear = self._hear_eye if topic == belt_messages.TRIGGER else self._hear_speed
            camera.other_topics.append(
                FollowedTopic(self, topic, forms, hear, _SENSOR_MESSAGES_KEPT)
            )
        return camera

    def start_work(self) -> None:
        self._ticker = self.create_timer(_TICK_SECONDS, self._decide_what_is_due, clock=self.steady)

    def stop_work(self) -> None:
        self.destroy_timer(self._ticker)
        self._ticker = None
        self._announce(self._sorter.finish())
        self._decisions.flush()

    def process(self, pipeline: WaybillPipeline, frame: ImageFrame, situation: Situation) -> Sorted:
        ticker = self._ticker
        result = pipeline.process(frame)
        if ticker is not self._ticker:
            # It hung past a deactivation, and its parcels have been decided without it.
            return Sorted(WaybillResult(), SortStep(situation.now))
        self._placement = situation.placement
        step = self._sorter.step(frame, result, situation.now)
        # Here and not in `publish`: a fault in any other message must not cost a decision.
        self._announce(step.decisions)
        return Sorted(result, step)

    def publish(self, result: Sorted, placement: Placement, frames: FramePool) -> None:
        self.outputs.send(messages.frame_messages(make, *result, placement, frames))

    def lasting_warnings(self) -> tuple[str, ...]:
        return self._sorter.warnings if self._ticker else ()

    def figures(self) -> dict[str, str]:
        router = self._sorter.router
        counts = {f"parcels_{name}": self._counts[name] for name in ("routed", "rejected")}
        return {key: str(n) for key, n in {**counts, "table_reloads": router.reloads}.items()}

    def markers(self, result: Sorted, placement: Placement) -> list[Marker]:
        return step_markers(make, result.step, placement)

    def draw(self, frame: ImageFrame, result: Sorted) -> Array:
        return drawing.draw_step(frame, *result)

    def _hear_eye(self, message: Any) -> None:
        at = belt_messages.moment(message, self.now())
        self._sorter.trigger(at, belt_messages.is_blocked(message))

    def _hear_speed(self, message: Any) -> None:
        at = belt_messages.moment(message, self.now())
        self._sorter.belt_speed(at, belt_messages.speed(message))

    def _decide_what_is_due(self) -> None:
        self._announce(self._sorter.tick(self.now()))
        self._sorter.router.refresh(time.monotonic())

    def _announce(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self._decisions.publish(
                messages.decision_message(make, decision, self._placement, self._frames)
            )
            self._counts["rejected" if decision.route.reason else "routed"] += 1


def main() -> None:
    run(WaybillNode)


if __name__ == "__main__":
    main()
