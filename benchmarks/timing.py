"""How the speed benchmarks time a call."""

from __future__ import annotations

import time
from typing import Callable


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)
