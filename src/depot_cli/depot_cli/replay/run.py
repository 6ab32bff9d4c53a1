"""A detector's run over bags, in which a bad bag costs only its own results."""

from __future__ import annotations

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

from depot_cli.detectors import Detector
from depot_cli.output import report_error, report_progress, report_warning
from depot_cli.replay.baseline import Baseline, BaselineWriter, Comparison
from depot_cli.replay.console import PictureSaver, Printer, Tally
from depot_cli.replay.driving import Drive
from depot_cli.replay.ending import Ending
from depot_cli.replay.junit import junit_xml
from depot_cli.replay.report.page import report_page
from depot_cli.replay.report.timeline import Timeline
from depot_cli.replay.results_bag import ResultsBag
from depot_cli.replay.source import Source
from depot_cli.replay.steps import Follower, Sink
from depot_cli.replay.tolerances import Tolerances
from depot_core.bags.discovery import CameraTopics
from depot_core.bags.storage import BagError
from depot_core.bags.writer import new_bag
from depot_core.errors import DepotError
from depot_core.files import written_whole

_DIFFERENCES_SHOWN = 10


@dataclass(frozen=True)
class Wanted:
    """What is to come of a replay."""

    as_json: bool
    pictures: Path | None
    results_bag: Path | None
    report: Path | None
    save_baseline: Path | None
    baseline: Path | None
    tolerances: Tolerances
    junit: Path | None


class Replay:
    """Each bag starts afresh, with no tracks."""

    def __init__(
        self, kind: str, detector: Detector, source: Source, wanted: Wanted, pipeline: Any
    ) -> None:
        self._kind, self._detector, self._source = kind, detector, source
        self._wanted, self._pipeline = wanted, pipeline
        self._replayer = detector.load_replayer()
        self._baseline_facts = self._replayer.baseline_facts
        self._baseline: Baseline | None = None
        self._saver: BaselineWriter | None = None

    def run(self, paths: Sequence[Path], new_follower: Callable[[Any], Follower]) -> list[Ending]:
        wanted = self._wanted
        if wanted.baseline is not None:
            self._baseline = Baseline(wanted.baseline, self._kind, len(paths))
        # Files are begun first, so that a path that cannot be written does not cost a long replay.
        with ExitStack() as files:
            junit = files.enter_context(written_whole(wanted.junit)) if wanted.junit else None
            if wanted.save_baseline is not None:
                stream = files.enter_context(written_whole(wanted.save_baseline))
                self._saver = BaselineWriter(stream, self._kind, self._baseline_facts)
            endings = [
                self._replay(path, folder, new_follower(self._pipeline))
                for path, folder in zip(paths, _picture_folders(paths, wanted.pictures))
            ]
            if self._saver is not None and any(ending.errors for ending in endings):
                raise DepotError("no baseline was saved, since the replay had errors")
            if junit is not None:
                junit.write(junit_xml(self._kind, endings))
        return endings

    def _replay(self, path: Path, pictures: Path | None, follower: Follower) -> Ending:
        ending, started = Ending(path), time.perf_counter()
        sinks: list[Sink] = [Printer(path, self._wanted.as_json)]
        comparison = None
        if pictures is not None:
            sinks.append(PictureSaver(pictures))
        if self._saver is not None:
            self._saver.begin(path)
            sinks.append(self._saver)
        if self._baseline is not None:
            comparison = Comparison(self._baseline, self._baseline_facts, self._wanted.tolerances)
            sinks.append(comparison)
        try:
            self._play(ending, follower, sinks, comparison)
        except BagError as error:
            ending.errors.append(str(error))
        ending.seconds = time.perf_counter() - started
        _tell(ending)
        return ending

    def _play(
        self, ending: Ending, follower: Follower, sinks: list[Sink], comparison: Comparison | None
    ) -> None:
        wanted, path = self._wanted, ending.path
        tally, timeline, results = Tally(path), Timeline(self._replayer.needs_odometry), None
        with ExitStack() as files:
            bag, topics, playback = files.enter_context(self._source.open(path))
            page = files.enter_context(written_whole(wanted.report)) if wanted.report else None
            if wanted.results_bag is not None:
                writer = files.enter_context(new_bag(wanted.results_bag))
                results = ResultsBag(writer, self._detector.node_name, self._replayer)
            sinks = [tally, *sinks, *([timeline] if page else [])]
            started = time.perf_counter()
            for step in Drive(follower, self._replayer.tick_seconds, results).steps(playback):
                for sink in sinks:
                    sink.take(step)
            report_progress(
                f"{path}: {tally.processed} frames processed and {tally.skipped} skipped; "
                f"{tally.seconds:.1f} s of recording took {time.perf_counter() - started:.1f} s"
            )
            if tally.decided:
                report_progress(f"{path}: {tally.decisions_text()}")
            ending.warnings += [*bag.problems, *tally.warnings()]
            errors = follower.unmet_requests() if tally.processed else ["no frame could be used"]
            ending.errors += [f"{path}: {error}" for error in errors]
            ending.verdict = comparison.verdict() if comparison else None
            if page is not None:
                page.write(report_page(self._kind, ending, timeline, self._facts(topics)))

    def _facts(self, topics: CameraTopics) -> dict[str, str]:
        """What someone who is sent the report needs, to make it again."""
        model, rig = self._pipeline.model, self._source.rig
        changed = [
            f"{declared.name}={getattr(settings, declared.name)}"
            for settings in (rig.node_settings, rig.settings)
            for declared in settings.declarations()
            if getattr(settings, declared.name) != declared.default
        ]
        return {
            "Topics": ", ".join(topics.names),
            "Model": f"{model.sha256[:12]} on {model.provider}",
            "Settings": ", ".join(changed) or "the defaults",
        }


def _picture_folders(paths: Sequence[Path], folder: Path | None) -> list[Path | None]:
    """Numbered, since bags in different folders may have one name."""
    if folder is None or len(paths) == 1:
        return [folder] * len(paths)
    return [folder / f"{number}-{path.resolve().stem}" for number, path in enumerate(paths, 1)]


def _tell(ending: Ending) -> None:
    for warning in ending.warnings:
        report_warning(warning)
    for error in ending.errors:
        report_error(error)
    if ending.verdict is not None:
        shown = ending.verdict.differences[:_DIFFERENCES_SHOWN]
        report_progress("\n  ".join([f"{ending.path}: {ending.verdict.summary}", *shown]))
