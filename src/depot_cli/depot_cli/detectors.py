"""What the command line needs from each kind of detector."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, NamedTuple

import cv2

from depot_cli.options import Kind
from depot_cli.output import report_progress
from depot_cli.sources import DepthReader, PictureReader, Reader
from depot_core.arrays import Array
from depot_core.settings import DetectorSettings

if TYPE_CHECKING:
    from depot_cli.replay.steps import Replayer


class Shown(NamedTuple):
    """The ways to show one frame's result."""

    fields: Callable[[], dict[str, Any]]
    text: Callable[[], list[str]]
    picture: Callable[[], Array]


Show = Callable[[Any, Any], Shown]
"""From a frame and the pipeline's result."""


@dataclass(frozen=True)
class Detector:
    """A detector's settings, its files, its pipeline, and how the pipeline's results are shown."""

    node_name: str
    defaults: Any
    """Of its own subclass of DetectorSettings."""
    make_reader: Callable[[Any, Path | None], Reader]
    """From the settings and `--camera-info`."""
    make_pipeline: Callable[[Any], Any]
    make_show: Callable[[Any], Show]
    """From the settings."""
    load_replayer: Callable[[], Replayer]
    """Apart, so that work on files does not load the libraries for bags."""


def load_detector(kind: Kind) -> Detector:
    """Imports that detector and no other."""
    return {Kind.PALLET: _pallet, Kind.WAYBILL: _waybill}[kind]()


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

    def show(frame: Any, result: Any) -> Shown:
        return Shown(
            partial(report.to_json, result),
            partial(report.to_text, result),
            partial(drawing.draw, frame, result),
        )

    def load_replayer() -> Replayer:
        from depot_cli.replay.pallet import REPLAYER

        return REPLAYER

    return Detector(
        "pallet_perception",
        PalletSettings(),
        DepthReader,
        PalletPipeline,
        lambda _settings: show,
        load_replayer,
    )


def _waybill() -> Detector:
    from waybill_sorter import drawing, report
    from waybill_sorter.pipeline import WaybillPipeline
    from waybill_sorter.sorting.router import Router
    from waybill_sorter.sorting.settings import WaybillSettings

    def show(router: Router, frame: Any, result: Any) -> Shown:
        routes = [router.route_label(label) for label in result.labels]
        return Shown(
            partial(report.to_json, frame, result, routes),
            partial(report.to_text, result, routes),
            partial(drawing.draw, frame, result, routes),
        )

    def make_show(settings: WaybillSettings) -> Show:
        if not settings.routes:
            report_progress("no routing table, so every code is unrouted; give --param routes=FILE")
        return partial(show, Router(settings))

    def load_replayer() -> Replayer:
        from depot_cli.replay.waybill import REPLAYER

        return REPLAYER

    return Detector(
        "waybill_sorter",
        WaybillSettings(),
        lambda _settings, camera_info: PictureReader(camera_info),
        WaybillPipeline,
        make_show,
        load_replayer,
    )
