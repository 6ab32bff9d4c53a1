"""The options of `depot calibrate`. Each KIND is a command, since each is measured its own way."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

import math
import re
from enum import Enum
from pathlib import Path
from typing import Any, List, Optional

import typer

from depot_cli import doctor, options
from depot_core.errors import DepotError

app = typer.Typer(
    help="Measure where a camera sits, and write that robot's calibration file.",
    subcommand_metavar="KIND ...",
    no_args_is_help=True,
    rich_markup_mode=None,
)


class Carrier(str, Enum):
    """What the camera is fixed to."""

    CARRIAGE = "carriage"
    CHASSIS = "chassis"


class Direction(str, Enum):
    """Roughly which way the belt crosses the picture."""

    RIGHT = "right"
    LEFT = "left"
    DOWN = "down"
    UP = "up"


def _metres(default: Any, name: str, low: float, high: float, meaning: str) -> Any:
    return typer.Option(default, name, metavar="METRES", min=low, max=high, help=meaning)


_SOURCES = typer.Argument(
    None, metavar="[BAG | FILE...]", help="A bag, or files; the live camera unless given."
)
_ON = typer.Option(..., "--on", help="Whether the camera rises with the forks.")
_GAP = _metres(..., "--gap", 0, 4, "Measured from the tines' tips to the pallet's face.")
_FORK_HEIGHT = _metres(None, "--fork-height", 0, 2, "Carriage: from the floor to the tines' top.")
_HEEL_X = _metres(None, "--heel-x", -5, 5, "Chassis: the heel's x in the base frame, if not in TF.")
_FORKS_BEHIND = typer.Option(False, "--forks-behind", help="With --heel-x: the forks point to -x.")
_BASE_HEIGHT = _metres(0.0, "--base-height", 0, 1, "Chassis: from the floor to the base frame.")
_CAMERA_FRAME = typer.Option(
    None,
    "--camera-frame",
    metavar="NAME",
    help="The frame to place. Found from TF; for files, the frame that the driver stamps.",
)
_OUTPUT = typer.Option(..., "--output", metavar="FILE", help="This robot's calibration file.")
_REPLACE = typer.Option(False, "--replace", help="Overwrite that file if it exists.")
_SECONDS = typer.Option(
    3.0, "--seconds", metavar="S", min=0.1, help="How much to take of a camera, or a bag's start."
)
_BOARD = typer.Option(
    ..., "--board", metavar="9x6", help="The checkerboard's inner corners, where four squares meet."
)
_SQUARE = _metres(..., "--square", 0.005, 0.3, "The side of one square, measured on the print.")
_THICKNESS = _metres(0.0, "--thickness", 0, 0.6, "From the belt up to the board's face.")
_DIRECTION = typer.Option(
    None, "--direction", help="For a board that stands still: which way parcels cross the picture."
)


@app.command()
def pallet(
    sources: Optional[List[Path]] = _SOURCES,
    on: Carrier = _ON,
    gap: float = _GAP,
    output: Path = _OUTPUT,
    fork_height: Optional[float] = _FORK_HEIGHT,
    heel_x: Optional[float] = _HEEL_X,
    forks_behind: bool = _FORKS_BEHIND,
    base_height: float = _BASE_HEIGHT,
    camera_frame: Optional[str] = _CAMERA_FRAME,
    replace: bool = _REPLACE,
    namespace: str = doctor.NAMESPACE,
    topic: Optional[str] = doctor.TOPIC,
    seconds: float = _SECONDS,
    config: Optional[Path] = options.CONFIG,
    param: Optional[List[str]] = options.PARAM,
    camera_info: Optional[Path] = options.CAMERA_INFO,
) -> None:
    """A forklift's depth camera, from the floor and a pallet set square on the forks' line."""
    from depot_cli.calibrate import forklift, still_frames
    from depot_cli.detectors import load_detector
    from depot_core.evidence.digest import Scope

    if (on is Carrier.CARRIAGE) != (fork_height is not None):
        raise typer.BadParameter("--fork-height goes with --on carriage, which needs it")
    if on is Carrier.CARRIAGE and (heel_x is not None or base_height):
        raise typer.BadParameter("--heel-x and --base-height go with --on chassis")
    if forks_behind and heel_x is None:
        raise typer.BadParameter("--forks-behind goes with --heel-x")
    _refuse_to_overwrite(output, replace)
    detector = load_detector(options.Kind.PALLET)
    settings, node_settings = options.chosen_with_node_settings(
        detector.defaults, detector.node_name, config, param, None
    )
    measured = forklift.Measurements(gap, fork_height, heel_x, forks_behind, base_height)
    job = forklift.Job(detector.make_pipeline(settings), node_settings.base_frame, measured)
    scope = Scope(namespace, topic, seconds, still_frames.MOST_FRAMES)
    still = still_frames.read(sources or [], scope, settings, camera_info, camera_frame)
    job.run(still, camera_frame, output)


@app.command()
def waybill(
    sources: Optional[List[Path]] = _SOURCES,
    board: str = _BOARD,
    square: float = _SQUARE,
    output: Path = _OUTPUT,
    thickness: float = _THICKNESS,
    direction: Optional[Direction] = _DIRECTION,
    camera_frame: Optional[str] = _CAMERA_FRAME,
    replace: bool = _REPLACE,
    namespace: str = doctor.NAMESPACE,
    topic: Optional[str] = doctor.TOPIC,
    seconds: float = _SECONDS,
    camera_info: Optional[Path] = options.CAMERA_INFO,
) -> None:
    """A conveyor's plane and direction, from a checkerboard that rides the belt."""
    from depot_cli.calibrate import belt, still_frames
    from depot_core.evidence.digest import Scope
    from waybill_sorter.sorting.belt_survey import Board

    counts = [int(count) for count in re.findall(r"\d{1,3}", board)]
    if len(counts) != 2 or not all(3 <= count <= 50 for count in counts):
        raise typer.BadParameter("--board takes two counts of inner corners from 3 to 50, as 9x6")
    if not math.isfinite(square + thickness):
        raise typer.BadParameter("--square and --thickness take numbers of metres")
    _refuse_to_overwrite(output, replace)
    scope = Scope(namespace, topic, seconds, still_frames.MOST_FRAMES)
    frames = still_frames.read_pictures(sources or [], scope, camera_info, camera_frame)
    way = direction.value if direction else None
    belt.run(frames, Board(counts[0], counts[1], square, thickness), way, output)


def _refuse_to_overwrite(output: Path, replace: bool) -> None:
    if output.exists() and not replace:
        raise DepotError(f"{output} exists, and may be another robot's; name another, or --replace")
