"""Names for the TF frames that a node publishes."""

from __future__ import annotations

from typing import Container

POOL_SIZE = 32


class FramePool:
    """A bounded set of names, since every tf2 listener remembers each one for ever."""

    def __init__(self, stem: str) -> None:
        self._names = tuple(f"{stem}_{slot}" for slot in range(POOL_SIZE))

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def name(self, slot: int) -> str:
        """Empty for a slot beyond the pool."""
        return self._names[slot] if slot < POOL_SIZE else ""


def free_slot(number: int, taken: Container[int | None]) -> int:
    """A track's slot is its number for as long as numbers fit. `POOL_SIZE` if all are taken."""
    slots = ((number + step) % POOL_SIZE for step in range(POOL_SIZE))
    return next((slot for slot in slots if slot not in taken), POOL_SIZE)
