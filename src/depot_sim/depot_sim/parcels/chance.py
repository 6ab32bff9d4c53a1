"""Small random draws that the parcel simulator makes all the time."""

from __future__ import annotations

import math
from typing import Sequence, TypeVar

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_sim.world import Random

_Item = TypeVar("_Item")


def one_of(rng: Random, items: Sequence[_Item]) -> _Item:
    return items[int(rng.random() * len(items))]


def some_of(rng: Random, characters: str, fewest: int, most: int) -> str:
    return "".join(one_of(rng, characters) for _ in range(rng.integers(fewest, most + 1)))


def log_uniform(rng: Random, low: float, high: float) -> float:
    return low * math.exp(rng.random() * math.log(high / low))


def smooth_field(rng: Random, width: int, height: int, cell: float) -> Array:
    """float32 noise of about unit size, which changes over `cell` pixels."""
    coarse = rng.standard_normal((int(height / cell) + 2, int(width / cell) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
