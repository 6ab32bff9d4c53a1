"""Runs the waybill pipeline through a trial, in fonts that no network was trained on."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from depot_core.files import write_image
from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.fonts import Fonts
from depot_training.average_precision import AveragePrecision
from depot_training.waybill.trials import Trial, make_scene
from waybill_sorter.finder import Pyramid
from waybill_sorter.pipeline import WaybillPipeline

TABLE_HEAD = (
    "| Trial | Labels | Found | Read | Misread | By the prior | Angle | Logo AP75 | Uncropped |\n"
    "|---|---|---|---|---|---|---|---|---|"
)


def table_row(summary: dict[str, Any]) -> str:
    def share(key: str) -> str:
        return "-" if summary[key] is None else f"{summary[key]:.2%}"

    angle = "-" if summary["angle_p95"] is None else f"{summary['angle_p95']:.1f}"
    cells = [summary["trial"], summary["labels"], share("found"), share("read"), summary["misread"]]
    cells += [share("by_prior"), angle, share("logo_ap75"), share("logo_ap75_uncropped")]
    return f"| {' | '.join(map(str, cells))} |"


def run_trial(
    pipeline: WaybillPipeline,
    trial: Trial,
    scenes: int,
    seed: int,
    draw: Path | None = None,
    fonts: Fonts | None = None,
) -> dict[str, Any]:
    """`draw` is a folder for the pictures that were not read rightly."""
    fonts = fonts or Fonts.held_out()
    counts: Counter[str] = Counter()
    cropped, uncropped, angle_errors = AveragePrecision(), AveragePrecision(), []
    for index in track(range(scenes), trial.name, console=Console(stderr=True), transient=True):
        picture, truth = make_scene(trial, seed, index, fonts)
        frame = ImageFrame(picture)
        labels = pipeline.process(frame).labels
        texts = [label.code.text for label in labels if label.code]
        right = [label for label in labels if label.code and label.code.text == truth.code.text][:1]
        counts["found"] += any(label.box.contains(truth.box.x, truth.box.y) for label in labels)
        counts["misread"] += len(texts) - len(right)
        for label in right:
            counts.update(read=1, by_prior=int(label.by_prior))
            angle_errors.append(abs(math.remainder(label.box.angle - truth.line.angle, math.tau)))
        logos = [(box.bounds, True) for box in truth.logos]
        in_crops = [part for label in labels for part in pipeline.parts(frame, label.box)]
        in_frame = pipeline.label_finder.find(
            Pyramid(picture), TurnedBox.around(picture), {"logo": 0.05}
        )
        for precision, parts in ((cropped, in_crops), (uncropped, in_frame)):
            precision.add(logos, [(p.box.bounds, p.score) for p in parts if p.name == "logo"])
        if draw and texts != [truth.code.text] * (not trial.cuts_code):
            write_image(
                draw / f"{trial.name}-{index}-{'misread' if texts else 'unread'}.png", picture
            )
    return {
        "trial": trial.name,
        "labels": scenes,
        **{name: counts[name] / scenes for name in ("found", "read", "by_prior")},
        "misread": counts["misread"],
        "angle_p95": math.degrees(np.percentile(angle_errors, 95)) if angle_errors else None,
        "logo_ap75": cropped.at_overlap(0.75),
        "logo_ap75_uncropped": uncropped.at_overlap(0.75),
    }
