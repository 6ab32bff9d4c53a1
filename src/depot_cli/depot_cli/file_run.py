"""A detector's run over files, in which a bad file costs only its own result."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path
from typing import Any, Iterator, Sequence

from depot_cli.detectors import Detector, start_pipeline
from depot_cli.output import report_error
from depot_cli.result_lines import print_json, print_text
from depot_cli.sources import PICTURE_ENDING, files_in, frame_picture_path, picture_paths
from depot_core.errors import DepotError
from depot_core.files import write_image
from depot_core.settings import DetectorSettings


class FileRun:
    """Prints each file's result, and saves its picture if there is a folder for them."""

    def __init__(
        self,
        detector: Detector,
        settings: DetectorSettings,
        camera_info: Path | None,
        as_json: bool,
        picture_folder: Path | None,
    ) -> None:
        self._as_json = as_json
        self._picture_folder = picture_folder
        self._reader = detector.make_reader(settings, camera_info)
        self._show = detector.make_show(settings)
        self._failures = 0
        self._pipeline = start_pipeline(detector, settings)

    def process(self, paths: Sequence[Path]) -> bool:
        """Whether every one of the files and folders could be processed."""
        sources = []
        for path in paths:
            with self._going_on_after_faults():
                sources += files_in(path, self._reader.suffixes)
        pictures = picture_paths(sources, self._picture_folder) if self._picture_folder else {}
        for source in sources:
            with self._going_on_after_faults():
                for number, frame in self._reader.frames(source):
                    self._process_frame(source, number, frame, pictures.get(source))
        return self._failures == 0

    def _process_frame(
        self, source: Path, number: int | None, frame: Any, picture: Path | None
    ) -> None:
        started = time.perf_counter()
        result = self._pipeline.process(frame)
        latency_ms = 1000 * (time.perf_counter() - started)
        shown = self._show(frame, result)
        if self._as_json:
            print_json(source, number, frame, latency_ms, shown.fields())
        else:
            print_text(source, number, frame.stamp, latency_ms, shown.text())
        if picture is not None:
            if number is not None:
                folder = picture.with_name(picture.name[: -len(PICTURE_ENDING)] + ".frames")
                picture = frame_picture_path(folder, number)
            write_image(picture, shown.picture())

    @contextlib.contextmanager
    def _going_on_after_faults(self) -> Iterator[None]:
        try:
            yield
        except DepotError as error:
            self._failures += 1
            report_error(error)
