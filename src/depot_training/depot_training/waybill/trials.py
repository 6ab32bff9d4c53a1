"""The simulated labels that the waybill pipeline is measured on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from depot_core.arrays import Array
from depot_sim.parcels.camera import Conditions
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import LabelTruth, PrintedLabel, print_label
from depot_sim.parcels.scene import one_label
from depot_sim.world import Random
from depot_training.trials import scene_random

FRAME = (1024, 768)
PX_PER_MM = (3.0, 3.6)
SMALLEST_CODE = 3.5
"""Millimetres: the height of the digits."""


@dataclass(frozen=True)
class Trial:
    """How its scenes differ from `core`'s."""

    name: str
    conditions: Conditions = Conditions()  # noqa: RUF009 - frozen
    tears_logos: bool = False
    cuts_code: bool = False
    """The frame ends inside the code, so that any code which is given is wrong or a guess."""


_TRIALS = (
    Trial("core"),
    Trial("torn", tears_logos=True),
    Trial("overexposed", Conditions(gain=(1.25, 1.7))),
    Trial("cut", cuts_code=True),
)
TRIALS = {trial.name: trial for trial in _TRIALS}
USUAL_TRIALS = ("core",)


def make_scene(trial: Trial, seed: int, index: int, fonts: Fonts) -> tuple[Array, LabelTruth]:
    rng = scene_random(trial.name, seed, index)
    px_per_mm = rng.uniform(*PX_PER_MM)
    label = print_label(rng, fonts, px_per_mm)
    while label.truth.line.height < SMALLEST_CODE * px_per_mm:
        label = print_label(rng, fonts, px_per_mm)
    if trial.tears_logos:
        label = _torn(rng, label)
    picture, truth = one_label(rng, fonts, label, FRAME, trial.conditions)
    return _cut(rng, picture, truth) if trial.cuts_code else (picture, truth)


def _torn(rng: Random, label: PrintedLabel) -> PrintedLabel:
    """Between half and all of each logo is gone."""
    ink = label.ink.copy()
    for logo in label.truth.logos:
        left, top, _, bottom = np.maximum(logo.bounds, 0).astype(int)
        ink[top : bottom + 2, left : left + int(logo.width * rng.uniform(0.5, 1.1))] = 0
    return replace(label, ink=ink, truth=replace(label.truth, logos=()))


def _cut(rng: Random, picture: Array, truth: LabelTruth) -> tuple[Array, LabelTruth]:
    """The frame's edge takes the code's last one to four characters or so."""
    line = truth.line
    along = line.axes[0]
    at = line.centre + along * (line.width / 2 - rng.uniform(0.9, 3) * line.height)
    axis = int(abs(along[1]) > abs(along[0]))
    window, shift = [slice(None), slice(None)], np.zeros((2, 1))
    if along[axis] > 0:
        window[1 - axis] = slice(int(at[axis]))
    else:
        window[1 - axis], shift[axis] = slice(int(at[axis]), None), -int(at[axis])
    moved = replace(truth, logos=()).mapped(np.hstack([np.eye(2), shift]))
    return np.ascontiguousarray(picture[tuple(window)]), moved
