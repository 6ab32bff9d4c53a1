"""An MCAP bag that `ros2 bag play` and Foxglove read with nothing beside it."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Iterator

import yaml
from mcap.writer import CompressionType, Writer

from depot_core.bags.making import project_types
from depot_core.bags.outgoing import TF_STATIC, Outgoing
from depot_core.files import written_whole

# The writer keeps a line of its index in memory for each chunk.
_CHUNK_BYTES = 4 * 2**20


@contextlib.contextmanager
def new_bag(path: Path) -> Iterator[BagWriter]:
    """The file appears when the block ends without an error."""
    with written_whole(path) as stream:
        # On noisy depth, zstd takes as long as the detector does.
        writer = Writer(stream, chunk_size=_CHUNK_BYTES, compression=CompressionType.LZ4)
        writer.start(profile="ros2", library="depot-vision")
        yield BagWriter(writer)
        writer.finish()


class BagWriter:
    """Each topic is declared, with its type's whole definition, when it is first written."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._channels: dict[str, int] = {}

    def write(self, time_ns: int, message: Outgoing) -> None:
        if message.topic not in self._channels:
            definition, _ = project_types().generate_msgdef(message.type_name, ros_version=2)
            schema = self._writer.register_schema(message.type_name, "ros2msg", definition.encode())
            details = {"offered_qos_profiles": _offered_qos(latched=message.topic == TF_STATIC)}
            self._channels[message.topic] = self._writer.register_channel(
                f"/{message.topic}", "cdr", schema, details
            )
        channel = self._channels[message.topic]
        self._writer.add_message(channel, time_ns, bytes(message.data), publish_time=time_ns)


def _offered_qos(latched: bool) -> str:
    """In rmw's numbers, which every release reads: keep the last, reliable, and no deadlines."""
    profile = {
        "history": 1,
        "depth": 10,
        "reliability": 1,
        "durability": 1 if latched else 2,
        "liveliness": 1,
        "avoid_ros_namespace_conventions": False,
        **{
            span: {"sec": 9223372036, "nsec": 854775807}
            for span in ("deadline", "lifespan", "liveliness_lease_duration")
        },
    }
    return yaml.safe_dump([profile])
