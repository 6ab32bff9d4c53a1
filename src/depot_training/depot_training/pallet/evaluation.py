"""Runs the pallet pipeline through a trial and counts what it got right."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from depot_core.arrays import Array
from depot_core.files import write_image
from depot_sim.scoring import REGION_95, PoseError, pose_error, squared_mahalanobis
from depot_sim.shot import Face, Shot
from depot_training.average_precision import AveragePrecision
from depot_training.pallet.trials import Trial
from pallet_perception.drawing import draw
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.report import POCKET_STATES
from pallet_perception.result import Pallet, PalletResult

# A pose this far from every true face, in metres or degrees of yaw, is a false one.
MATCH_DISTANCE, MATCH_YAW = 0.05, 5.0
ERRORS = ("across", "range", "height", "yaw", "roll", "pitch")
_COLUMNS = (
    ("trial", "Trial        ", "13"),
    ("faces", "Faces", "d"),
    ("ap50", "  AP50", ".1%"),
    ("recall", "Recall", ".1%"),
    ("false_poses", "False", "d"),
    ("across", "Across", ".1f"),
    ("range", "Range", ".1f"),
    ("height", "Height", ".1f"),
    ("yaw", " Yaw", ".2f"),
    ("roll", "Roll", ".2f"),
    ("pitch", "Pitch", ".2f"),
    ("inside_95", "In 95%", ".1%"),
)
TABLE_HEAD = f"| {' | '.join(title for _, title, _ in _COLUMNS)} |\n|" + "".join(
    "-" * (len(title) + 2) + "|" for _, title, _ in _COLUMNS
)


@dataclass
class Tally:
    """The running count of one trial."""

    trial: Trial
    scenes: int = 0
    demanded: int = 0
    poses: int = 0
    false_poses: int = 0
    errors: list[PoseError] = field(default_factory=list)
    covered: int = 0
    pockets: Counter[tuple[bool, bool | None]] = field(default_factory=Counter)
    """By whether the pocket was blocked, and what `clear` said."""
    boxes: AveragePrecision = field(default_factory=AveragePrecision)

    def add(self, shot: Shot, result: PalletResult) -> bool:
        """Count one scene, and say whether it had neither a miss nor a false pose."""
        demanded = [self.trial.demands(face) for face in shot.faces]
        indices = [match(shot.faces, pallet) for pallet in result.pallets]
        matches = {i: pallet for i, pallet in zip(indices, result.pallets) if i is not None}
        found = [(shot.faces[i], pallet) for i, pallet in matches.items() if demanded[i]]
        for face, pallet in found:
            self.errors.append(pose_error(face, pallet.position, pallet.rotation))
            distance = squared_mahalanobis(
                face, pallet.position, pallet.rotation, pallet.covariance
            )
            self.covered += distance < REGION_95
            self.pockets.update(zip(face.placed.blocked, (p.clear for p in pallet.pockets)))
        self.scenes += 1
        self.demanded += sum(demanded)
        self.poses += len(result.pallets)
        self.false_poses += len(result.pallets) - len(matches)
        size = (shot.camera.width - 1, shot.camera.height - 1) * 2
        truth = zip((face.bbox.clip(0, size) for face in shot.faces), demanded)
        self.boxes.add(truth, ((pallet.bbox, pallet.score) for pallet in result.pallets))
        return len(found) == sum(demanded) and len(matches) == len(result.pallets)

    def summary(self) -> dict[str, Any]:
        """The figures. Errors are 95th percentiles in millimetres and degrees."""
        found = len(self.errors)
        sizes: Array = np.abs([[getattr(e, name) for name in ERRORS] for e in self.errors])
        worst = np.percentile(sizes, 95, axis=0) * (1000, 1000, 1000, 1, 1, 1) if found else None
        return {
            "trial": self.trial.name,
            "scenes": self.scenes,
            "faces": self.demanded,
            "ap50": self.boxes.at_overlap(0.5),
            "recall": found / self.demanded if self.demanded else None,
            "poses": self.poses,
            "false_poses": self.false_poses,
            **dict(zip(ERRORS, [None] * len(ERRORS) if worst is None else worst.tolist())),
            "inside_95": self.covered / found if found else None,
            "pockets": {
                truth: {said: self.pockets[blocked, clear] for clear, said in POCKET_STATES.items()}
                for truth, blocked in (("open", False), ("obstructed", True))
            },
        }


def run_trial(
    pipeline: PalletPipeline, trial: Trial, scenes: int, seed: int = 0, failures: Path | None = None
) -> dict[str, Any]:
    """The trial's summary. Scenes with a miss or a false pose are drawn into `failures`."""
    tally = Tally(trial)
    for index in track(range(scenes), trial.name, console=Console(stderr=True), transient=True):
        shot = trial.shot(index, seed)
        frame = shot.frame(trial.with_up)
        result = pipeline.process(frame)
        if not tally.add(shot, result) and failures:
            write_image(failures / f"{trial.name}-{index}.png", draw(frame, result))
    return tally.summary()


def table_row(summary: dict[str, Any]) -> str:
    """A summary as a line under `TABLE_HEAD`."""
    cells = (
        ("-" if summary[key] is None else format(summary[key], style)).rjust(len(title))
        for key, title, style in _COLUMNS
    )
    return f"| {' | '.join(cells)} |"


def match(faces: tuple[Face, ...], pallet: Pallet) -> int | None:
    """The index of the true face that a pose belongs to, if any."""
    for index, face in enumerate(faces):
        near = np.linalg.norm(face.position - pallet.position) < MATCH_DISTANCE
        if near and abs(pose_error(face, pallet.position, pallet.rotation).yaw) < MATCH_YAW:
            return index
    return None
