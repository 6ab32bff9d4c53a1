"""`depot detect`: run a detector on files."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

from pathlib import Path
from typing import List, Optional

import typer

from depot_cli import options

_PATHS = typer.Argument(
    ...,
    metavar="FILE...",
    help="PNG, NPY and PCD files for pallets; pictures and videos for waybills; or folders.",
    show_default=False,
)


def detect(
    kind: options.Kind = options.KIND,
    paths: List[Path] = _PATHS,
    as_json: bool = options.JSON,
    draw: Optional[Path] = options.DRAW,
    threads: Optional[int] = options.THREADS,
    param: Optional[List[str]] = options.PARAM,
    config: Optional[Path] = options.CONFIG,
    camera_info: Optional[Path] = options.CAMERA_INFO,
) -> None:
    """Find objects in files, each on its own."""
    from depot_cli.detectors import load_detector
    from depot_cli.file_run import FileRun

    detector = load_detector(kind)
    settings = options.chosen_settings(
        detector.defaults, detector.node_name, config, param, threads
    )
    if not FileRun(detector, settings, camera_info, as_json, draw).process(paths):
        raise typer.Exit(1)
