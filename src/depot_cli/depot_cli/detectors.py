"""What the command line needs from each kind of detector."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable

import cv2

from depot_cli.options import Kind
from depot_cli.output import report_progress
from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.settings import DepthSettings, DetectorSettings

if TYPE_CHECKING:
    from depot_cli.replay.steps import Replayer


@dataclass(frozen=True)
class Detector:
    """A detector's settings, its pipeline, and the ways to show the pipeline's results."""

    node_name: str
    defaults: DepthSettings
    make_pipeline: Callable[[Any], Any]
    to_json: Callable[[Any], dict[str, Any]]
    to_text: Callable[[Any], list[str]]
    draw: Callable[[DepthFrame, Any], Array]
    load_replayer: Callable[[], Replayer]
    """Apart, so that work on files does not load the libraries for bags."""


def load_detector(kind: Kind) -> Detector:
    """Imports that detector and no other."""
    return {Kind.PALLET: _pallet}[kind]()


def start_pipeline(detector: Detector, settings: DetectorSettings) -> Any:
    """Warmed up, with its inference provider named on standard error."""
    cv2.setNumThreads(settings.threads)
    pipeline = detector.make_pipeline(settings)
    pipeline.warm_up()
    provider = pipeline.model.provider
    fell_back = settings.provider not in ("auto", provider)
    note = f" ({settings.provider} is not available)" if fell_back else ""
    report_progress(f"inference provider: {provider}{note}")
    return pipeline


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
        _pallet_replayer,
    )


def _pallet_replayer() -> Replayer:
    from depot_cli.replay.pallet import REPLAYER

    return REPLAYER
