"""A ROS 1 bag, read in pieces. rosbags' reader holds the whole index, and needs it."""

from __future__ import annotations

import io
import struct
from collections import Counter
from pathlib import Path
from typing import IO, Collection, Dict, Iterator, NamedTuple

from depot_core.bags.compression import unpack
from depot_core.bags.storage import MAX_RECORD_BYTES, BagError, Complain, OfferedQos, Record, Topic

MAGIC = b"#ROSBAG V2.0\n"

_Fields = Dict[str, bytes]
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\x02", b"\x05", b"\x06", b"\x07"
_PAIR = struct.Struct("<II")
_DAMAGE = (BagError, struct.error, KeyError, ValueError, OverflowError, StopIteration)


class _Chunk(NamedTuple):
    """A line of the index."""

    start: int
    span: tuple[int, int]
    counts: dict[int, int]

    @classmethod
    def of(cls, fields: _Fields, data: bytes) -> _Chunk:
        span = _time_ns(fields["start_time"]), _time_ns(fields["end_time"])
        return cls(_number(fields["chunk_pos"]), span, dict(_PAIR.iter_unpack(data)))


class Ros1File:
    """Uses the index to skip chunks, and does without it if the file was never finished."""

    def __init__(self, path: Path, complain: Complain) -> None:
        self._path = path
        self._complain = complain
        self._topics: dict[int, Topic] = {}
        self._index_start = 0
        self._counts: Counter[int] | None = None
        try:
            self._read_index()
        except _DAMAGE:
            complain("it is cut off")

    def counts(self) -> list[tuple[Topic, int]] | None:
        if self._counts is None:
            return None
        return [(topic, self._counts[connection]) for connection, topic in self._topics.items()]

    def spans(self) -> Iterator[tuple[int, int]]:
        return (chunk.span for chunk in self._chunks())

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        with self._path.open("rb") as stream:
            for start in self._chunk_starts(names):
                stream.seek(start)
                try:
                    for record in self._records_of_chunk(stream):
                        if names is None or record.topic.name in names:
                            yield record
                except _DAMAGE as error:
                    if self._counts is not None:
                        cause = f" ({error})" if isinstance(error, BagError) else ""
                        self._complain(f"damaged messages were left out{cause}")

    def _read_index(self) -> None:
        with self._path.open("rb") as stream:
            stream.seek(len(MAGIC))
            header, _ = next(_framed(stream))
        self._index_start = min(_number(header["index_pos"]), self._path.stat().st_size)
        counts: Counter[int] = Counter()
        chunks = 0
        for fields, data in self._index():
            if fields["op"] == _CONNECTION:
                self._learn(fields, data)
            elif fields["op"] == _CHUNK_INFO:
                chunk = _Chunk.of(fields, data)
                chunks += chunk.start < self._index_start
                counts.update(chunk.counts)
        if not self._index_start or chunks != _number(header["chunk_count"]):
            raise BagError("the index is not whole")
        self._counts = counts

    def _index(self) -> Iterator[tuple[_Fields, bytes]]:
        if self._index_start:
            with self._path.open("rb") as stream:
                stream.seek(self._index_start)
                yield from _framed(stream)

    def _chunk_starts(self, names: Collection[str] | None) -> Iterator[int]:
        if self._counts is None:
            yield from self._chunk_starts_by_walking()
            return
        wanted = {
            key for key, topic in self._topics.items() if names is None or topic.name in names
        }
        yield from (chunk.start for chunk in self._chunks() if wanted & chunk.counts.keys())

    def _chunks(self) -> Iterator[_Chunk]:
        for fields, data in self._index() if self._counts is not None else ():
            if fields["op"] == _CHUNK_INFO:
                yield _Chunk.of(fields, data)

    def _chunk_starts_by_walking(self) -> Iterator[int]:
        with self._path.open("rb") as stream:
            start = stream.seek(len(MAGIC))
            while head := _read_head(stream):
                if head[0]["op"] == _CHUNK:
                    yield start
                start = stream.seek(head[1], io.SEEK_CUR)

    def _records_of_chunk(self, stream: IO[bytes]) -> Iterator[Record]:
        head = _read_head(stream)
        if head is None:
            raise BagError("a chunk has no header")
        chunk, length = head
        # A recorder fills in the length when it ends a chunk, so the last may have none.
        data = stream.read(length or MAX_RECORD_BYTES)
        if self._counts is None and _read_head(stream) is None:
            data = data.rstrip(b"\0")  # What a power loss leaves of blocks that were never written.
        content = io.BytesIO(unpack(chunk["compression"].decode(), data))
        end = 0
        for fields, data in _framed(content):
            end = content.tell()
            if fields["op"] == _CONNECTION:
                self._learn(fields, data)
            elif fields["op"] == _MESSAGE:
                topic = self._topics[_number(fields["conn"])]
                yield Record(topic, _time_ns(fields["time"]), data)
        if end != _number(chunk["size"]):
            raise BagError("a chunk cannot be unpacked")

    def _learn(self, fields: _Fields, data: bytes) -> None:
        details = _parse_fields(data)
        # tf's message is the same as tf2's on the wire.
        type_name = details["type"].decode().replace("tf/tfMessage", "tf2_msgs/TFMessage")
        self._topics[_number(fields["conn"])] = Topic(
            "/" + fields["topic"].decode().lstrip("/"),
            type_name.replace("/", "/msg/"),
            "ros1",
            (OfferedQos(reliable=True, latched=details.get("latching") == b"1"),),
        )


def _number(content: bytes) -> int:
    return int.from_bytes(content, "little")


def _time_ns(content: bytes) -> int:
    seconds, nanoseconds = _PAIR.unpack(content)
    return int(seconds * 10**9 + nanoseconds)


def _parse_fields(content: bytes) -> _Fields:
    stream, fields = io.BytesIO(content), {}
    while length := _number(stream.read(4)):
        name, _, value = stream.read(length).partition(b"=")
        fields[name.decode("latin-1")] = value
    return fields


def _read_head(stream: IO[bytes]) -> tuple[_Fields, int] | None:
    """A record's fields and the length of its data, or None where no record begins."""
    fields = _parse_fields(stream.read(min(_number(stream.read(4)), MAX_RECORD_BYTES)))
    length = stream.read(4)
    if "op" not in fields or len(length) < 4 or _number(length) > MAX_RECORD_BYTES:
        return None
    return fields, _number(length)


def _framed(stream: IO[bytes]) -> Iterator[tuple[_Fields, bytes]]:
    while (head := _read_head(stream)) and len(data := stream.read(head[1])) == head[1]:
        yield head[0], data
