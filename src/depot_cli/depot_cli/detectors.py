"""What the command line needs from each kind of detector."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

from depot_cli.options import Kind
from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.settings import DepthSettings


@dataclass(frozen=True)
class Detector:
    """A detector's settings, its pipeline, and the ways to show the pipeline's results."""

    node_name: str
    defaults: DepthSettings
    make_pipeline: Callable[[Any], Any]
    to_json: Callable[[Any], dict[str, Any]]
    to_text: Callable[[Any], list[str]]
    draw: Callable[[DepthFrame, Any], Array]


def load_detector(kind: Kind) -> Detector:
    """Imports that detector and no other."""
    return {Kind.PALLET: _pallet}[kind]()


def _pallet() -> Detector:
    from pallet_perception import drawing, report
    from pallet_perception.pipeline import PalletPipeline
    from pallet_perception.settings import PalletSettings

    return Detector(
        "pallet_perception",
        PalletSettings(),
        PalletPipeline,
        report.to_json,
        report.to_text,
        drawing.draw,
    )
