"""An MCAP file, read in pieces.

The mcap package parses the records, but its readers hold the whole index and give up at damage.
"""

from __future__ import annotations

import io
import struct
import zlib
from pathlib import Path
from typing import IO, Any, Collection, Iterator

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from depot_core.bags.compression import unpack
from depot_core.bags.storage import (
    MAX_RECORD_BYTES,
    BagError,
    Bytes,
    Complain,
    Record,
    Topic,
    parse_offered_qos,
)

MAGIC = b"\x89MCAP0\r\n"

_RECORD_HEAD = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")
_FOOTER = struct.Struct("<B8xQ12x8s")
_DAMAGE = (BagError, McapError, struct.error, KeyError, ValueError, OverflowError)


class McapFile:
    """Uses the summary to skip chunks, and does without it if the file was never finished."""

    def __init__(self, path: Path, complain: Complain) -> None:
        self._path = path
        self._complain = complain
        self._type_names: dict[int, str] = {}
        self._topics: dict[int, Topic] = {}
        self._summary_start = 0
        self._statistics: records.Statistics | None = None
        try:
            self._read_summary()
        except _DAMAGE:
            complain("its index is damaged")
            self._statistics = None

    def counts(self) -> list[tuple[Topic, int]] | None:
        if self._statistics is None:
            return None
        counts = self._statistics.channel_message_counts
        return [(topic, counts.get(channel, 0)) for channel, topic in self._topics.items()]

    def spans(self) -> Iterator[tuple[int, int]]:
        return ((index.message_start_time, index.message_end_time) for index in self._chunks())

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        with self._path.open("rb") as stream:
            for opcode, body in self._data(stream, names):
                try:
                    for record in self._records_in(opcode, body):
                        if names is None or record.topic.name in names:
                            yield record
                except _DAMAGE as error:
                    cause = f" ({error})" if isinstance(error, BagError) else ""
                    self._complain(f"damaged messages were left out{cause}")

    def _read_summary(self) -> None:
        with self._path.open("rb") as stream:
            stream.seek(max(0, self._path.stat().st_size - _FOOTER.size))
            opcode, start, magic = _FOOTER.unpack(stream.read().rjust(_FOOTER.size))
        if opcode != Opcode.FOOTER or magic != MAGIC:
            self._complain("it is cut off")
            return
        self._summary_start = start = min(start, self._path.stat().st_size)
        statistics, indexed_chunks = None, 0
        for opcode, body in self._summary():
            self._learn(opcode, body)
            if opcode == Opcode.CHUNK_INDEX:
                indexed_chunks += _parse(records.ChunkIndex, body).chunk_start_offset < start
            elif opcode == Opcode.STATISTICS:
                statistics = _parse(records.Statistics, body)
        # Every part of a summary is optional.
        if (
            statistics is not None
            and 0 < indexed_chunks == statistics.chunk_count
            and len(self._topics) == statistics.channel_count
            and sum(statistics.channel_message_counts.values()) == statistics.message_count
        ):
            self._statistics = statistics

    def _summary(self) -> Iterator[tuple[int, bytes]]:
        if self._summary_start:
            with self._path.open("rb") as stream:
                stream.seek(self._summary_start)
                yield from _framed(stream)

    def _data(
        self, stream: io.BufferedReader, names: Collection[str] | None
    ) -> Iterator[tuple[int, bytes]]:
        """The outer records that may hold those topics."""
        if self._statistics is None:
            stream.seek(len(MAGIC))
            opcode = None
            for opcode, body in _framed(stream):
                if stream.peek(1).startswith(b"\0"):
                    # A power loss leaves zeros for blocks that were never written.
                    if opcode == Opcode.CHUNK:
                        yield opcode, body.rstrip(b"\0")
                    break
                yield opcode, body
                if opcode == Opcode.DATA_END:
                    return
            if self._summary_start:
                self._complain("it is damaged, and was read as far as the damage")
            return
        wanted = {
            key for key, topic in self._topics.items() if names is None or topic.name in names
        }
        for index in self._chunks():
            if not index.message_index_offsets or wanted & index.message_index_offsets.keys():
                stream.seek(index.chunk_start_offset + _RECORD_HEAD.size)
                length = min(index.chunk_length, MAX_RECORD_BYTES) - _RECORD_HEAD.size
                yield Opcode.CHUNK, stream.read(max(length, 0))

    def _chunks(self) -> Iterator[Any]:
        for opcode, body in self._summary() if self._statistics else ():
            if opcode == Opcode.CHUNK_INDEX:
                yield _parse(records.ChunkIndex, body)

    def _records_in(self, opcode: int, body: bytes) -> Iterator[Record]:
        if opcode == Opcode.MESSAGE:
            channel, time_ns = _MESSAGE_HEAD.unpack_from(body)
            yield Record(self._topics[channel], time_ns, memoryview(body)[_MESSAGE_HEAD.size :])
        elif opcode == Opcode.CHUNK:
            chunk = _parse(records.Chunk, body)
            content = unpack(chunk.compression, chunk.data)
            is_whole = len(content) == chunk.uncompressed_size
            if is_whole and chunk.uncompressed_crc not in (0, zlib.crc32(content)):
                raise BagError("a chunk fails its checksum")
            stream = io.BytesIO(content)
            for inner_opcode, inner_body in _framed(stream):
                if inner_opcode != Opcode.CHUNK:
                    yield from self._records_in(inner_opcode, inner_body)
            if self._summary_start and (not is_whole or stream.read(1)):
                raise BagError("a chunk cannot be unpacked")
        else:
            self._learn(opcode, body)

    def _learn(self, opcode: int, body: bytes) -> None:
        if opcode == Opcode.SCHEMA:
            schema = _parse(records.Schema, body)
            self._type_names[schema.id] = schema.name
        elif opcode == Opcode.CHANNEL:
            channel = _parse(records.Channel, body)
            self._topics[channel.id] = Topic(
                channel.topic,
                self._type_names.get(channel.schema_id, ""),
                channel.message_encoding,
                parse_offered_qos(channel.metadata.get("offered_qos_profiles", "")),
            )


def _parse(kind: Any, body: Bytes) -> Any:
    return kind.read(ReadDataStream(io.BytesIO(body)))


def _framed(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Opcodes and bodies. Of records that are cut short, only a chunk is of any use."""
    while len(head := stream.read(_RECORD_HEAD.size)) == _RECORD_HEAD.size:
        opcode, length = _RECORD_HEAD.unpack(head)
        if opcode in (0, Opcode.FOOTER) or length > MAX_RECORD_BYTES:
            return
        body = stream.read(length)
        if len(body) == length or opcode == Opcode.CHUNK:
            yield opcode, body
