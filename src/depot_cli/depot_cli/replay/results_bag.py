"""A bag of what the node would have published, with the frames and TF to view it by."""

from __future__ import annotations

from typing import Any, Iterable

from depot_cli.replay.steps import Step
from depot_core.bags.inputs import BagInput
from depot_core.bags.outgoing import Outgoing, inputs_in
from depot_core.bags.playback import BadFrame, Event
from depot_core.bags.writer import BagWriter


class ResultsBag:
    """Topics have the names of a node in no namespace, which the shipped RViz layout shows."""

    def __init__(self, writer: BagWriter, node_name: str, kind: BagInput) -> None:
        self._writer, self._node_name, self._kind = writer, node_name, kind

    def copy(self, event: Event) -> None:
        for message in inputs_in(event, self._kind):
            self._writer.write(event.time_ns, message)

    def take(self, step: Step | BadFrame) -> None:
        if isinstance(step, Step):
            self.add(step.placed.time_ns, step.outcome.messages())

    def add(self, time_ns: int, messages: Iterable[tuple[str, Any]]) -> None:
        for topic, message in messages:
            name = topic.replace("~", self._node_name).lstrip("/")
            self._writer.write(time_ns, Outgoing.of(name, message))
