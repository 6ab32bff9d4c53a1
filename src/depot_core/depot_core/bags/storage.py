"""What the file formats of bags have in common."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Collection, Iterator, NamedTuple, Protocol, Union

import yaml

from depot_core.errors import DepotError

Bytes = Union[bytes, memoryview]
Complain = Callable[[str], None]
"""Told of damage that reading gets past."""

MAX_RECORD_BYTES = 512 * 2**20
"""For a message or a chunk, so that a damaged length cannot use up the memory."""

# Bags give policies as rmw's numbers until version 8, and as words from version 9.
_BEST_EFFORT = (2, "best_effort")
_TRANSIENT_LOCAL = (1, "transient_local")


class BagError(DepotError):
    """A bag that cannot be read, or that lacks what was asked of it."""


class OfferedQos(NamedTuple):
    """What one publisher offered."""

    reliable: bool
    latched: bool


@dataclass(frozen=True)
class Topic:
    """A recorded topic."""

    name: str
    type_name: str
    """As ROS 2 spells it, such as `sensor_msgs/msg/Image`."""
    encoding: str
    """`cdr` or `ros1`, if it can be decoded."""
    offered_qos: tuple[OfferedQos, ...]
    """Empty if the bag does not say."""


class Record(NamedTuple):
    """A message as it is stored."""

    topic: Topic
    time_ns: int
    """When the recorder got it."""
    data: Bytes


class Storage(Protocol):
    """One file of a bag."""

    def counts(self) -> list[tuple[Topic, int]] | None:
        """The topics and how many messages each has, or None if no index says so."""

    def spans(self) -> Iterator[tuple[int, int]]:
        """The first and last time of each chunk or row, as far as an index gives them."""

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        """The messages of those topics, or of all, in the order in which they were written."""


def parse_offered_qos(text: str) -> tuple[OfferedQos, ...]:
    """From rosbag2's `offered_qos_profiles`. Messages can be read whatever that holds."""
    try:
        return tuple(
            OfferedQos(
                reliable=profile["reliability"] not in _BEST_EFFORT,
                latched=profile["durability"] in _TRANSIENT_LOCAL,
            )
            for profile in yaml.safe_load(text)
        )
    except (yaml.YAMLError, KeyError, TypeError, ValueError):
        return ()
