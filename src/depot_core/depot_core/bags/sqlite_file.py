"""A rosbag2 SQLite file, read without changing it."""

from __future__ import annotations

import contextlib
import sqlite3
from pathlib import Path
from typing import Collection, Iterator

from depot_core.bags.sqlite_salvage import is_cut_off, salvaged_messages
from depot_core.bags.storage import BagError, Complain, Record, Topic, parse_offered_qos

MAGIC = b"SQLite format 3\0"
JOURNAL_ENDINGS = ("-wal", "-journal")


def settle_journal(path: Path) -> None:
    """Bring into the file what an unfinished recording left in a journal beside it."""
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = DELETE")


class SqliteFile:
    """Reads through SQLite while it can, and then from the file's pages."""

    def __init__(self, path: Path, complain: Complain) -> None:
        self._path = path
        self._complain = complain
        self._is_cut_off = is_cut_off(path)
        if self._is_cut_off:
            complain("it is cut off")
        try:
            with self._connected() as database:
                database.row_factory = sqlite3.Row
                rows = [dict(row) for row in database.execute("SELECT * FROM topics")]
            self._topics = {
                row["id"]: Topic(
                    row["name"],
                    row["type"],
                    row["serialization_format"],
                    parse_offered_qos(row.get("offered_qos_profiles") or ""),
                )
                for row in rows
            }
        except (sqlite3.Error, KeyError, UnicodeError) as error:
            raise BagError(f"its table of topics cannot be read ({error})") from error

    def counts(self) -> list[tuple[Topic, int]] | None:
        if self._is_cut_off:
            return None
        counts = dict.fromkeys(self._topics, 0)
        try:
            with self._connected() as database:
                for (topic_id,) in database.execute("SELECT topic_id FROM messages"):
                    counts[topic_id] += 1
        except (sqlite3.Error, KeyError):
            return None
        return [(self._topics[topic_id], count) for topic_id, count in counts.items()]

    def spans(self) -> Iterator[tuple[int, int]]:
        query = "SELECT CAST(timestamp AS INTEGER) FROM messages ORDER BY id"
        with contextlib.suppress(sqlite3.Error), self._connected() as database:
            yield from ((time_ns or 0,) * 2 for (time_ns,) in database.execute(query))

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        wanted = [
            key for key, topic in self._topics.items() if names is None or topic.name in names
        ]
        last_row = -1
        if not self._is_cut_off:
            query = (
                "SELECT id, topic_id, timestamp, CAST(data AS BLOB) FROM messages "
                f"WHERE topic_id IN ({', '.join('?' * len(wanted))}) ORDER BY id"
            )
            try:
                with self._connected() as database:
                    for row, topic_id, time_ns, data in database.execute(query, wanted):
                        last_row = row
                        yield Record(self._topics[topic_id], time_ns, data)
                return
            except sqlite3.Error as error:
                self._complain(f"it is damaged ({error})")
        for topic_id, time_ns, data in salvaged_messages(self._path, wanted, last_row):
            yield Record(self._topics[topic_id], time_ns, data)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        address = f"{self._path.resolve().as_uri()}?immutable=1"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            # Without this, SQLite refuses a file that is shorter than its header says.
            database.execute("PRAGMA writable_schema = ON")
            yield database
