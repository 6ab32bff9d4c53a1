"""Opening a bag for a detector."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from depot_cli.output import report_progress
from depot_core.bags.discovery import CameraTopics, TopicChoice, find_topics, unused_sensors
from depot_core.bags.inputs import BagInput
from depot_core.bags.playback import Playback, Rig
from depot_core.bags.reader import Bag, open_bag


@dataclass(frozen=True)
class Source:
    """What the command line says of how bags are read."""

    kind: BagInput
    choice: TopicChoice
    rig: Rig

    @contextlib.contextmanager
    def open(self, path: Path) -> Iterator[tuple[Bag, CameraTopics, Playback]]:
        with open_bag(path) as bag:
            topics = find_topics(bag, self.kind, self.choice)
            others = f", with {', '.join(topics.names[1:])}" if topics.names[1:] else ""
            count = bag.counts[topics.frames]
            report_progress(f"{path}: {count} frames on {topics.frames}{others}")
            for note in unused_sensors(bag, self.kind, self.choice, topics):
                report_progress(f"{path}: {note}")
            yield bag, topics, Playback(bag, topics, self.kind, self.rig)
