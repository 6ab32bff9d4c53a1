"""`depot calibrate waybill`: from pictures of a checkerboard on the belt to the file."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Sequence

import numpy as np
import typer

from depot_cli.output import report_progress, report_warning
from depot_core.frame import ImageFrame
from waybill_sorter.sorting.belt_survey import LEAST_TRAVEL, BeltSurvey, Board, survey_belt
from waybill_sorter.sorting.plane import write_plane
from waybill_sorter.sorting.view import View

_SMALL_BOARD = 0.25
"""As a share of the view's length."""


def run(frames: Sequence[ImageFrame], board: Board, direction: str | None, output: Path) -> None:
    found = survey_belt(frames, board, direction)
    height, width = frames[0].pixels.shape[:2]
    view = View((width, height), frames[0].calibration, found.plane)
    entry, leaving = view.ends(np.array([1.0, 0.0]))
    lines = _described(found, len(frames), entry, leaving)
    write_plane(output, found.plane, lines)
    typer.echo("\n".join(lines))
    if max(board.columns, board.rows) * board.square < _SMALL_BOARD * (leaving - entry):
        report_warning("the board is small for this view, so the tilt is unsure; use a larger one")
    report_progress(f"Wrote {output}; set belt_plane to it")


def _described(found: BeltSurvey, frames: int, entry: float, leaving: float) -> list[str]:
    pose = found.plane.camera_pose
    tilt = math.degrees(math.acos(min(-pose[2, 2], 1)))
    heading = math.degrees(math.atan2(-pose[0, 1], pose[0, 0]))
    has_ridden = found.travel >= LEAST_TRAVEL
    source = f"the board's ride of {found.travel:.2f} m" if has_ridden else "the board's edge"
    return [
        f"The board is in {found.frames} of {frames} frames and fits to {found.misfit:.2f} pixels.",
        f"  camera above the belt  {pose[2, 3]:7.3f} m",
        f"  tilt from straight down {tilt:6.2f} degrees",
        f"  belt's direction       {heading:7.2f} degrees anticlockwise from right, by {source}",
        f"  one view               {leaving - entry:7.3f} m",
        f"  the view starts at x   {entry:7.3f} m from the board's middle as first seen",
    ]
