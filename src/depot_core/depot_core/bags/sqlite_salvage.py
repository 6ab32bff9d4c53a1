"""Messages from the pages of a damaged SQLite file (sqlite.org/fileformat2.html).

SQLite finds rows through a tree whose upper pages may lie late in the file, so a cut there hides
rows that are still whole. A recorder only appends, so the leaves are in the order of their rows.
"""

from __future__ import annotations

import struct
from pathlib import Path
from typing import IO, Collection, Iterator

_HEADER = struct.Struct(">16xH10xI")
_TABLE_LEAF = 13
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}


def is_cut_off(path: Path) -> bool:
    with path.open("rb") as stream:
        page_size, pages = _geometry(stream)
    return path.stat().st_size < max(page_size * pages, _HEADER.size)


def salvaged_messages(
    path: Path, topic_ids: Collection[int], after_row: int
) -> Iterator[tuple[int, int, bytes]]:
    """The topic id, time and data of each whole row past that one."""
    with path.open("rb") as stream:
        page_size, _ = _geometry(stream)
        for start in range(page_size, path.stat().st_size - page_size + 1, page_size):
            stream.seek(start)
            page = stream.read(page_size)
            if page[0] != _TABLE_LEAF:
                continue
            for cell in range(min(_number(page[3:5]), page_size // 2)):
                try:
                    row, record = _cell(stream, page, _number(page[8 + 2 * cell : 10 + 2 * cell]))
                    topic_id, time_ns, data = _message(record)
                except (IndexError, KeyError, ValueError):
                    continue  # A row of another table, or one that is not all there.
                if row > after_row:
                    after_row = row
                    if topic_id in topic_ids:
                        yield topic_id, time_ns, data


def _geometry(stream: IO[bytes]) -> tuple[int, int]:
    size, pages = _HEADER.unpack(stream.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
    return 65536 if size == 1 else max(size, 512), pages


def _number(content: bytes) -> int:
    return int.from_bytes(content, "big")


def _varint(content: bytes, at: int) -> tuple[int, int]:
    """The value, and where the next thing begins."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | content[end] & 127
        if content[end] < 128:
            return value, end + 1
    raise ValueError("no length or row of a bag is that large")


def _cell(stream: IO[bytes], page: bytes, at: int) -> tuple[int, bytes]:
    """A row's number and its record, which may run on through a chain of other pages."""
    size, at = _varint(page, at)
    row, at = _varint(page, at)
    most, least, room = len(page) - 35, (len(page) - 12) * 32 // 255 - 23, len(page) - 4
    local = size if size <= most else least + (size - least) % room
    local = local if local <= most else least
    pieces, following = [page[at : at + local]], _number(page[at + local : at + local + 4])
    visited = {0}
    for left in range(size - local, 0, -room):
        if following in visited:
            raise ValueError("the chain ends early, or loops")
        visited.add(following)
        stream.seek((following - 1) * len(page))
        following = _number(stream.read(4))
        pieces.append(stream.read(min(left, room)))
    return row, b"".join(pieces)


def _message(record: bytes) -> tuple[int, int, bytes]:
    """From a record of null (the id), two integers and a blob."""
    header_size, at = _varint(record, 0)
    kinds = []
    for _ in range(4):
        kind, at = _varint(record, at)
        kinds.append(kind)
    is_message = at == header_size and kinds[0] == 0 and kinds[3] >= 12 and kinds[3] % 2 == 0
    integers = []
    for kind in kinds[1:3]:
        end = at + _INTEGER_BYTES[kind]
        # Kinds 8 and 9 stand for 0 and 1.
        integers.append(_number(record[at:end]) if kind < 8 else kind - 8)
        at = end
    if not is_message or len(record) - at != (kinds[3] - 12) // 2:
        raise ValueError("not a whole message")
    return integers[0], integers[1], record[at:]
