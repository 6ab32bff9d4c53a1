"""`depot replay --publish`: the one part of a replay that needs ROS."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any, Iterator

from depot_cli.output import report_progress, report_warning
from depot_cli.replay.source import Source
from depot_core.bags.discovery import CameraTopics
from depot_core.bags.playback import Event, Playback, SensorReading
from depot_core.bags.reader import Bag, as_cdr
from depot_core.errors import DepotError
from depot_ros.live.replay_domain import replay_domain

_READINGS_QUEUED = 100


class _PlaybackWithSensors(Playback):
    """Publishes each sensor's reading once the player has waited for its time."""

    def __init__(self, bag: Bag, topics: CameraTopics, source: Source, node: Any) -> None:
        from depot_ros.messages import make

        super().__init__(bag, topics, source.kind, source.rig)
        self._publishers = {
            name: node.create_publisher(
                make.type_named(bag.topics[topic].type_name.replace("/msg/", "/")),
                name,
                _READINGS_QUEUED,
            )
            for topic, name in topics.sensors.items()
        }

    def __iter__(self) -> Iterator[Event]:
        for event in super().__iter__():
            yield event
            if isinstance(event, SensorReading):
                self._publishers[event.name].publish(bytes(as_cdr(event.record)))


def publish(path: Path, source: Source, domain: str | None, namespace: str, rate: float) -> None:
    """Play a bag to live nodes, until it ends or is interrupted."""
    try:
        from depot_ros.live.bag_player import open_player
        from depot_ros.live.tool_node import tool_node
    except ModuleNotFoundError as error:
        raise DepotError(f"--publish needs ROS 2, and {error.name} is missing") from error

    with source.open(path) as (bag, topics, of_camera), replay_domain(domain) as way_in:
        report_progress(f"To join this replay from another shell: {way_in}")
        frame_type = bag.topics[topics.frames].type_name
        with contextlib.ExitStack() as playing:
            player = playing.enter_context(open_player(namespace, frame_type, source.kind))
            playback = of_camera
            if topics.sensors:
                node, _ = playing.enter_context(tool_node("bag_sensors", namespace=namespace))
                playback = _PlaybackWithSensors(bag, topics, source, node)
            playing.enter_context(contextlib.suppress(KeyboardInterrupt))
            player.wait_for_listener(report_progress)
            player.play(playback, rate, lambda error: report_warning(f"{path}: {error}"))
        for problem in bag.problems:
            report_warning(problem)
