"""Unpacking that gives as much as it can of data that is cut short."""

from __future__ import annotations

import bz2
import io
from typing import IO, Callable, Iterator

import lz4.frame
import zstandard

from depot_core.bags.storage import MAX_RECORD_BYTES, BagError, Bytes

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_PIECE_BYTES = 2**20
_OPENERS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    "bz2": bz2.BZ2File,
    "lz4": lz4.frame.LZ4FrameFile,
    "zstd": lambda stream: zstandard.ZstdDecompressor().stream_reader(  # type: ignore[dict-item,return-value,unused-ignore]
        stream, read_across_frames=True
    ),
}


def unpacked_pieces(method: str, stream: IO[bytes]) -> Iterator[bytes]:
    """Ends without a word at damage, which the caller sees from what is missing."""
    if method not in _OPENERS:
        raise BagError(f"the compression '{method}' is unknown; expected {', '.join(_OPENERS)}")
    reader = _OPENERS[method](stream)
    try:
        while piece := reader.read1(_PIECE_BYTES):
            yield piece
    except (EOFError, OSError, RuntimeError, zstandard.ZstdError):
        return


def unpack(method: str, data: Bytes) -> Bytes:
    """A chunk or a message. No method means that it is not packed."""
    if method in ("", "none"):
        return data
    pieces, size = [], 0
    for piece in unpacked_pieces(method, io.BytesIO(data)):
        pieces.append(piece)
        size += len(piece)
        if size > MAX_RECORD_BYTES:
            raise BagError(f"a record unpacks to more than {MAX_RECORD_BYTES >> 20} MB")
    return b"".join(pieces)
