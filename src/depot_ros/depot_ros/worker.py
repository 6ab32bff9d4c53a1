"""A thread that works on the newest item only."""

from __future__ import annotations

import threading
import time
from typing import Callable, Generic, TypeVar

Item = TypeVar("Item")


class NewestOnlyWorker(Generic[Item]):
    """Holds at most one waiting item, so that a slow job makes drops and never a queue."""

    def __init__(self, work: Callable[[Item], None], on_idle: Callable[[], None]) -> None:
        """`on_idle` is called on the worker's thread whenever it has run out of items."""
        self._work = work
        self._on_idle = on_idle
        self._waiting: Item | None = None
        self._started_at: float | None = None
        self._stopping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="detector", daemon=True)
        self._thread.start()

    def offer(self, item: Item) -> bool:
        """Make this the next item. True if that dropped one."""
        with self._changed:
            dropped = self._waiting is not None
            self._waiting = item
            self._changed.notify()
        return dropped

    def is_busy(self) -> bool:
        with self._changed:
            return self._waiting is not None or self._started_at is not None

    def seconds_on_item(self) -> float:
        """How long it has had the item in hand; zero with none."""
        started_at = self._started_at
        return 0.0 if started_at is None else time.monotonic() - started_at

    def stop(self, longest_item: float) -> bool:
        """Finish the item in hand, and leave the waiting one.

        False if the item takes longer than that in all. A thread cannot be killed, so it is left.
        """
        with self._changed:
            self._stopping = True
            self._changed.notify()
        if self._started_at is not None:
            self._thread.join(max(longest_item - self.seconds_on_item(), 0.0))
        if self._started_at is not None:
            return False
        self._thread.join()
        return True

    def _run(self) -> None:
        while (item := self._next()) is not None:
            self._work(item)
            self._started_at = None
            if not self._stopping and not self.is_busy():
                self._on_idle()

    def _next(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or self._waiting is not None)
            if self._stopping:
                return None
            item, self._waiting, self._started_at = self._waiting, None, time.monotonic()
            return item
