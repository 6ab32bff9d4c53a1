"""Summaries of a stream that take the same room however long it runs."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import Counter
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

MOST_BUCKETS = 300


class Bucket(NamedTuple):
    """The values from one stretch of time."""

    start: float
    end: float
    low: float
    high: float
    total: float
    size: int

    @property
    def mean(self) -> float:
        return self.total / self.size

    def merged(self, later: Bucket) -> Bucket:
        low, high = min(self.low, later.low), max(self.high, later.high)
        total, size = self.total + later.total, self.size + later.size
        return Bucket(self.start, later.end, low, high, total, size)


class Series:
    """Values over time. Neighbours merge as it grows, and a single spike still shows."""

    def __init__(self) -> None:
        self.buckets: list[Bucket] = []
        self.width = 0.001
        """Seconds."""

    def add(self, seconds: float, value: float) -> None:
        """In order of time."""
        self._append(Bucket(seconds, seconds, value, value, value, 1))
        while len(self.buckets) > MOST_BUCKETS:
            self.width *= 2
            finer, self.buckets = self.buckets, []
            for bucket in finer:
                self._append(bucket)

    def _append(self, bucket: Bucket) -> None:
        if self.buckets and self.buckets[-1].start // self.width == bucket.start // self.width:
            self.buckets[-1] = self.buckets[-1].merged(bucket)
        else:
            self.buckets.append(bucket)


class Largest(Generic[Item]):
    """The few items with the highest scores, and how many there were in all."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._heap: list[tuple[float, int, Item]] = []
        self.count = 0

    def add(self, score: float, item: Item) -> None:
        self.count += 1
        push = heapq.heappush if len(self._heap) < self._room else heapq.heappushpop
        push(self._heap, (score, -self.count, item))

    def items(self) -> list[Item]:
        """The highest first."""
        return [item for _, _, item in sorted(self._heap, reverse=True)]


class Histogram:
    """Percentiles to three figures."""

    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()

    def add(self, value: float) -> None:
        self._counts[float(f"{value:.3g}")] += 1

    def percentile(self, percent: float) -> float | None:
        values = sorted(self._counts)
        rank = math.ceil(sum(self._counts.values()) * percent / 100)
        reached = itertools.accumulate(self._counts[value] for value in values)
        return next((value for value, count in zip(values, reached) if count >= rank), None)
