"""`depot replay --publish`: the one part of a replay that needs ROS."""

from __future__ import annotations

import contextlib
from pathlib import Path

from depot_cli.output import report_progress, report_warning
from depot_cli.replay.source import Source
from depot_core.errors import DepotError
from depot_ros.live.replay_domain import replay_domain


def publish(path: Path, source: Source, domain: str | None, namespace: str, rate: float) -> None:
    """Play a bag to live nodes, until it ends or is interrupted."""
    try:
        from depot_ros.live.bag_player import open_player
    except ModuleNotFoundError as error:
        raise DepotError(f"--publish needs ROS 2, and {error.name} is missing") from error

    with source.open(path) as (bag, topics, playback), replay_domain(domain) as way_in:
        report_progress(f"To join this replay from another shell: {way_in}")
        frame_type = bag.topics[topics.frames].type_name
        sensors = {name: bag.topics[topic].type_name for topic, name in topics.sensors.items()}
        opened = open_player(namespace, frame_type, source.kind, sensors)
        with opened as player, contextlib.suppress(KeyboardInterrupt):
            player.wait_for_listener(report_progress)
            player.play(playback, rate, lambda error: report_warning(f"{path}: {error}"))
        for problem in bag.problems:
            report_warning(problem)
