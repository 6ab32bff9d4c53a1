"""What the trials of `depot eval` share: choice by name, and scenes never trained on."""

from __future__ import annotations

import fnmatch
import zlib
from typing import Iterable, Mapping, TypeVar

import numpy as np

from depot_core.errors import SettingsError
from depot_sim.world import Random

_Trial = TypeVar("_Trial")
EVALUATION_STREAM = 2


def scene_random(trial: str, seed: int, index: int) -> Random:
    """The same numbers give the same scene."""
    return np.random.default_rng([EVALUATION_STREAM, seed, zlib.crc32(trial.encode()), index])


def select_trials(trials: Mapping[str, _Trial], patterns: Iterable[str]) -> list[_Trial]:
    """The trials whose names match these shell patterns, each once."""
    names: list[str] = []
    for pattern in patterns:
        matching = fnmatch.filter(trials, pattern)
        if not matching:
            raise SettingsError(f"no trial matches '{pattern}'; there are {', '.join(trials)}")
        names += matching
    return [trials[name] for name in dict.fromkeys(names)]
