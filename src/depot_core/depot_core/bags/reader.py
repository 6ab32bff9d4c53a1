"""A bag of any format, as topics and a stream of messages."""

from __future__ import annotations

import contextlib
import dataclasses
import shutil
import struct
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Callable, Collection, Iterator

from rosbags.serde import SerdeError

from depot_core.bags import mcap_file, ros1_file, sqlite_file
from depot_core.bags.compression import ZSTD_MAGIC, unpack, unpacked_pieces
from depot_core.bags.layout import files_of
from depot_core.bags.order import is_in_order, merged_by_time
from depot_core.bags.storage import BagError, Bytes, Complain, Record, Storage, Topic
from depot_core.bags.types import standard_types
from depot_core.errors import FrameError

_FORMATS: dict[bytes, Callable[[Path, Complain], Storage]] = {
    mcap_file.MAGIC: mcap_file.McapFile,
    ros1_file.MAGIC: ros1_file.Ros1File,
    sqlite_file.MAGIC: sqlite_file.SqliteFile,
}
# Releases of rosbags differ in what they raise on bad bytes.
_UNDECODABLE = (SerdeError, struct.error, AssertionError, IndexError, ValueError, OverflowError)


@contextlib.contextmanager
def open_bag(path: str | Path) -> Iterator[Bag]:
    """A rosbag2 folder, one of its files, or a ROS 1 bag. Errors begin with the path."""
    with tempfile.TemporaryDirectory(prefix="depot-bag-") as scratch:
        yield Bag(Path(path), Path(scratch))


def as_cdr(record: Record) -> Bytes:
    """The message as ROS 2 sends it. Raises FrameError if it is corrupt."""
    topic, data = record.topic, record.data
    with _naming_corruption(record):
        if topic.encoding == "ros1":
            converted: Bytes = standard_types().ros1_to_cdr(data, topic.type_name)
            return converted
        return unpack("zstd", data) if data[: len(ZSTD_MAGIC)] == ZSTD_MAGIC else data


def decode(record: Record, types: Any = None) -> Any:
    """The message with ROS 2's field names. Raises FrameError if it is corrupt.

    `types` is a rosbags type store, for messages that are not ROS's own.
    """
    types = types or standard_types()
    topic = record.topic
    if topic.encoding not in ("cdr", "ros1") or topic.type_name not in types.types:
        raise BagError(f"cannot decode {topic.name}: it is '{topic.type_name}' as {topic.encoding}")
    with _naming_corruption(record):
        return types.deserialize_cdr(as_cdr(record), topic.type_name)


class Bag:
    """Can be read any number of times, in memory that does not grow with its length."""

    def __init__(self, path: Path, scratch: Path) -> None:
        """Files that must be unpacked or repaired are copied to `scratch`."""
        self.path = path
        self.problems: list[str] = []
        """Damage that was met so far, each a sentence that begins with a path."""
        self.topics: dict[str, Topic] = {}
        """Those with messages, by name."""
        self.counts: Counter[str] = Counter()
        self._scratch = scratch
        self._storages: list[tuple[Storage, bool]] = []
        """Each with whether it is in the order of time."""
        with _naming(path):
            files = files_of(path, self._complainer(path))
        for file in files:
            try:
                with _naming(file):
                    self._add(file)
            except BagError as error:
                if len(files) == 1:
                    raise
                self.problems.append(str(error))
        if not self.topics:
            raise BagError("; ".join([f"{path}: it has no message to read", *self.problems]))

    def records(self, names: Collection[str] | None = None) -> Iterator[Record]:
        """The messages of those topics, or of all, in the order in which they were recorded."""
        with _naming(self.path):
            for storage, is_ordered in self._storages:
                if is_ordered:
                    yield from storage.records(names)
                else:
                    yield from merged_by_time(storage, self.topics if names is None else names)

    def _complainer(self, path: Path) -> Complain:
        def complain(problem: str) -> None:
            if f"{path}: {problem}" not in self.problems:
                self.problems.append(f"{path}: {problem}")

        return complain

    def _add(self, file: Path) -> None:
        complain = self._complainer(file)
        readable = self._made_readable(file, complain)
        start = _start_of(readable)
        kind = next((kind for magic, kind in _FORMATS.items() if start.startswith(magic)), None)
        if kind is None:
            raise BagError("it is not an MCAP, SQLite or ROS 1 bag" if start else "it is empty")
        storage = kind(readable, complain)
        counts = storage.counts()
        if counts is None:
            counts = list(Counter(record.topic for record in storage.records(None)).items())
        for topic, count in counts:
            if count:
                known = self.topics.get(topic.name, topic)
                offered = tuple(dict.fromkeys(known.offered_qos + topic.offered_qos))
                self.topics[topic.name] = dataclasses.replace(known, offered_qos=offered)
                self.counts[topic.name] += count
        self._storages.append((storage, is_in_order(storage)))

    def _made_readable(self, file: Path, complain: Complain) -> Path:
        copy = self._scratch / file.name
        if _start_of(file).startswith(ZSTD_MAGIC):
            with file.open("rb") as packed, copy.open("wb") as plain:
                plain.writelines(unpacked_pieces("zstd", packed))
            return copy
        beside = [file.with_name(file.name + ending) for ending in sqlite_file.JOURNAL_ENDINGS]
        journals = [journal for journal in beside if journal.exists() and journal.stat().st_size]
        if not journals:
            return file
        complain("it is cut off, and was read with its journal")
        for original in (file, *journals):
            shutil.copyfile(original, self._scratch / original.name)
        sqlite_file.settle_journal(copy)
        return copy


def _start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(max(map(len, _FORMATS)))


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BagError(f"{path}: cannot read it: {error.strerror}") from error
    except BagError as error:
        raise BagError(f"{path}: {error}") from error


@contextlib.contextmanager
def _naming_corruption(record: Record) -> Iterator[None]:
    try:
        yield
    except _UNDECODABLE as error:
        kind, size = record.topic.type_name, len(record.data)
        raise FrameError(f"the message is not a whole {kind} ({size} bytes)") from error
