"""A detector's run over files, in which a bad file costs only its own result."""

from __future__ import annotations

import contextlib
import json
import time
from pathlib import Path
from typing import Iterator, Sequence

import cv2
import typer

from depot_cli.detectors import Detector
from depot_cli.output import report_error, report_progress
from depot_cli.sources import DepthReader, files_in, picture_paths
from depot_core.depth_files import DEPTH_SUFFIXES
from depot_core.errors import DepotError
from depot_core.files import write_image
from depot_core.settings import DepthSettings


class FileRun:
    """Prints each file's result, and saves its picture if there is a folder for them."""

    def __init__(
        self,
        detector: Detector,
        settings: DepthSettings,
        camera_info: Path | None,
        as_json: bool,
        picture_folder: Path | None,
    ) -> None:
        self._detector = detector
        self._as_json = as_json
        self._picture_folder = picture_folder
        self._reader = DepthReader(settings, camera_info)
        self._failures = 0
        cv2.setNumThreads(settings.threads)
        self._pipeline = detector.make_pipeline(settings)
        self._pipeline.warm_up()
        provider = self._pipeline.model.provider
        fell_back = settings.provider not in ("auto", provider)
        note = f" ({settings.provider} is not available)" if fell_back else ""
        report_progress(f"inference provider: {provider}{note}")

    def process(self, paths: Sequence[Path]) -> bool:
        """Whether every one of the files and folders could be processed."""
        sources = []
        for path in paths:
            with self._going_on_after_faults():
                sources += files_in(path, DEPTH_SUFFIXES)
        pictures = picture_paths(sources, self._picture_folder) if self._picture_folder else {}
        for source in sources:
            with self._going_on_after_faults():
                self._process_file(source, pictures.get(source))
        return self._failures == 0

    def _process_file(self, source: Path, picture: Path | None) -> None:
        frame = self._reader.read(source)
        started = time.perf_counter()
        result = self._pipeline.process(frame)
        latency_ms = 1000 * (time.perf_counter() - started)
        if self._as_json:
            line = {
                "source": str(source),
                "stamp": frame.stamp,
                "frame_id": frame.frame_id or None,
                "latency_ms": round(latency_ms, 3),
                **self._detector.to_json(result),
            }
            typer.echo(json.dumps(line))
        else:
            heading = f"{typer.format_filename(source)} ({latency_ms:.1f} ms)"
            typer.echo("\n  ".join([heading, *self._detector.to_text(result)]))
        if picture is not None:
            write_image(picture, self._detector.draw(frame, result))

    @contextlib.contextmanager
    def _going_on_after_faults(self) -> Iterator[None]:
        try:
            yield
        except DepotError as error:
            self._failures += 1
            report_error(error)
