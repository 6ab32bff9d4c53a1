"""A detector's run over files, in which a bad file costs only its own result."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path
from typing import Iterator, Sequence

from depot_cli.detectors import Detector, start_pipeline
from depot_cli.output import report_error
from depot_cli.result_lines import print_json, print_text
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
        self._pipeline = start_pipeline(detector, settings)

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
            print_json(source, frame, latency_ms, self._detector.to_json(result))
        else:
            print_text(str(source), latency_ms, self._detector.to_text(result))
        if picture is not None:
            write_image(picture, self._detector.draw(frame, result))

    @contextlib.contextmanager
    def _going_on_after_faults(self) -> Iterator[None]:
        try:
            yield
        except DepotError as error:
            self._failures += 1
            report_error(error)
