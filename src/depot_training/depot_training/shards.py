"""Simulated examples on disk, split 7:2:1 into training, validation and test."""

from __future__ import annotations

import functools
import io
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Callable, Dict

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.files import write_atomically
from depot_sim.world import Random

Example = Dict[str, Array]
SPLITS = ("train",) * 7 + ("validation",) * 2 + ("test",)
LARGEST_SHARD = 500
# Benchmarks draw from other streams of random numbers, so no scene of theirs is trained on.
TRAINING_STREAM = 1


def synthesise(folder: Path, make: Callable[[Random], Example], count: int, seed: int) -> None:
    """Write about `count` examples, a scene each, on all cores. Shards already there stay."""
    size = min(LARGEST_SHARD, max(count // len(SPLITS), 1))
    shards = range(max(count // size, len(SPLITS)))
    folder.mkdir(parents=True, exist_ok=True)
    write = functools.partial(write_shard, folder, make, seed, size)
    # Forking a process in which OpenCV or Numba has started threads can hang it.
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for _ in track(
            pool.map(write, shards), "Simulating", len(shards), console=Console(stderr=True)
        ):
            pass


def write_shard(
    folder: Path, make: Callable[[Random], Example], seed: int, size: int, shard: int
) -> None:
    """One file of `size` examples, unless it is there."""
    path = folder / f"{SPLITS[shard % len(SPLITS)]}-{seed}-{size}-{shard:05}.npz"
    if path.exists():
        return
    cv2.setNumThreads(1)
    rng = np.random.default_rng([TRAINING_STREAM, seed, size, shard])
    content = io.BytesIO()
    np.savez(content, **stack([make(rng) for _ in range(size)]))  # type: ignore[arg-type]
    write_atomically(path, content.getvalue())


def load_split(folder: Path, split: str) -> list[Example]:
    """Every example of one split, in memory."""
    examples: list[Example] = []
    for path in sorted(folder.glob(f"{split}-*.npz")):
        with np.load(path) as shard:
            columns = dict(shard)
        examples += [dict(zip(columns, row)) for row in zip(*columns.values())]
    if not examples:
        raise DepotError(f"{folder} holds no {split} examples; `depot synth` writes them")
    return examples


def stack(examples: list[Example]) -> Example:
    """Examples as one batch."""
    return {name: np.stack([example[name] for example in examples]) for name in examples[0]}
