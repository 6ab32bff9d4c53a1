"""Time order for files that a script wrote a topic at a time, or added a topic to."""

from __future__ import annotations

import heapq
import itertools
from typing import Iterable, Iterator

from depot_core.bags.storage import Record, Storage

# A recorder's threads put messages a little out of order, and that is the order a node met too.
_SLACK_NS = 250_000_000


def is_in_order(storage: Storage) -> bool:
    spans = storage.spans()
    if len(list(itertools.islice(storage.spans(), 2))) == 1:
        spans = ((record.time_ns, record.time_ns) for record in storage.records(None))
    latest = 0
    for start, end in spans:
        if start < latest - _SLACK_NS:
            return False
        latest = max(latest, end)
    return True


def merged_by_time(storage: Storage, names: Iterable[str]) -> Iterator[Record]:
    """Reads the file once for each topic, all at the same time, so it is slower."""
    topics = [_keyed(storage.records([name])) for name in sorted(names)]
    return (record for _, record in heapq.merge(*topics, key=lambda pair: pair[0]))


def _keyed(records: Iterator[Record]) -> Iterator[tuple[tuple[int, int], Record]]:
    """When one topic's own time goes back, the recorder's clock did, and a new lap begins."""
    lap = last_ns = 0
    for record in records:
        lap += record.time_ns < last_ns - _SLACK_NS
        last_ns = record.time_ns
        yield (lap, last_ns), record
