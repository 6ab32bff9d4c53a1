"""A bag of what the node would have published, with the frames and TF to view it by."""

from __future__ import annotations

from depot_cli.replay.steps import Messages, Replayer, Step
from depot_core.bags.making import make
from depot_core.bags.outgoing import Outgoing, inputs_in
from depot_core.bags.playback import Event, PlacedFrame, SensorReading
from depot_core.bags.writer import BagWriter


class ResultsBag:
    """Topics have the names of a node in no namespace, which the shipped RViz layout shows."""

    def __init__(self, writer: BagWriter, node_name: str, replayer: Replayer) -> None:
        self._writer, self._node_name, self._kind = writer, node_name, replayer.bag_input
        self._veils_frames = replayer.frames_are_private

    def copy(self, event: Event) -> None:
        if isinstance(event, SensorReading):
            self.add(event.time_ns, [(event.name, event.message)])
        elif not (self._veils_frames and isinstance(event, PlacedFrame)):
            for message in inputs_in(event, self._kind):
                self._writer.write(event.time_ns, message)

    def take(self, step: Step) -> None:
        self.add(step.placed.time_ns, step.outcome.messages())
        if self._veils_frames:
            header = step.placed.situation.placement.header
            picture = make.image(header, step.outcome.picture(), "bgr8")
            self.add(step.placed.time_ns, [("~/debug_image", picture)])

    def add(self, time_ns: int, messages: Messages) -> None:
        for topic, message in messages:
            name = topic.replace("~", self._node_name).lstrip("/")
            self._writer.write(time_ns, Outgoing.of(name, message))
