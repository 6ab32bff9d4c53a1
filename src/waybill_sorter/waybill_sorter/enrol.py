"""Adding a carrier or a layout from one photo, with no training."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from depot_core.colour import as_grey
from depot_core.errors import DepotError, SettingsError
from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from waybill_sorter.carrier import (
    Carrier,
    Layout,
    check_name,
    check_pattern,
    file_for,
    files_in,
    load_carriers,
    read_carrier,
    write_carrier,
)
from waybill_sorter.enrol_layout import NoLayoutError, Sighting, new_layout
from waybill_sorter.enrol_patterns import fits, pattern_for, tidy_code
from waybill_sorter.pipeline import WaybillPipeline
from waybill_sorter.result import Label
from waybill_sorter.settings import ReadingSettings


@dataclass(frozen=True)
class Request:
    """What the user says of the photo. Boxes replace those that the network finds."""

    name: str
    code: str | None = None
    pattern: str | None = None
    size: tuple[float, float] | None = None
    logos: tuple[TurnedBox, ...] = ()
    barcode: TurnedBox | None = None
    line: TurnedBox | None = None


@dataclass(frozen=True)
class Enrolment:
    """What was learnt."""

    path: Path
    name: str
    code: str
    segments: tuple[str, ...]
    pattern: str
    """The one that reads the code."""
    is_new_pattern: bool
    layout: Layout | None
    """If one was added."""
    no_layout: str | None
    """Why the photo gave none. None if one was added, or was already known."""


def enrol(
    frame: ImageFrame, request: Request, folder: Path, settings: ReadingSettings
) -> Enrolment:
    """Add to the carrier's file in `folder`, but only what is shown to read this photo."""
    path = file_for(check_name(request.name), folder)
    known = load_carriers(folder if folder.exists() else "")
    nobody = Carrier(request.name, ())
    carrier = next((carrier for carrier in known if carrier.is_named(request.name)), nobody)
    stored = read_carrier(path) if path.exists() else Carrier(carrier.name, ())
    trial = _Trial(frame, path, replace(settings, position_prior=True))

    code = None if request.code is None else tidy_code(request.code)
    if request.pattern is not None:
        pattern = check_pattern(request.pattern)
        if code and not fits(pattern, code):
            raise SettingsError(f"the code {code} does not fit the pattern '{pattern}'")
    else:
        code = code or _text(trial.read(stored, None))
        pattern = pattern_for(code, carrier.name, known)
    is_new_pattern = pattern not in carrier.patterns
    if is_new_pattern:
        stored = replace(stored, patterns=(*stored.patterns, pattern))

    layout, no_layout = None, None
    seen = trial.sighting(stored, request, code)
    try:
        layout = new_layout(seen, carrier.name, known, request.size)
        if layout:
            with_layout = replace(stored, layouts=(*stored.layouts, layout))
            trial.prove_prior(with_layout, code)
            stored = with_layout
    except NoLayoutError as error:
        layout, no_layout = None, str(error)

    found = trial.read(stored, code).code
    assert found is not None
    if not fits(pattern, found.text):
        raise DepotError(f"the code reads as {found.text}, which does not fit '{pattern}'")
    if is_new_pattern or layout:
        write_carrier(path, stored)
    return Enrolment(
        path, carrier.name, found.text, found.segments, pattern, is_new_pattern, layout, no_layout
    )


class _Trial:
    """Reads the photo as the sorter would if one file of the folder were different."""

    def __init__(self, frame: ImageFrame, path: Path, settings: ReadingSettings) -> None:
        self._frame, self._path, self._settings = frame, path, settings
        self._tried: Carrier | None = None

    def read(self, stored: Carrier, code: str | None) -> Label:
        """The largest label that has this code, or the largest of all, which must have one."""
        labels = self._labels(stored)
        for label in labels if code else labels[:1]:
            if label.code and _same(code or label.code.text, label.code.text):
                return label
        if code is None:
            raise DepotError("no known pattern reads the label's code; give it with --code")
        other = f", but as {labels[0].code.text}" if labels[0].code else ""
        raise DepotError(
            f"the photo does not read as {code}{other}; check the code's hyphens and spaces, "
            "take a sharper photo, or give --code-box"
        )

    def sighting(self, stored: Carrier, request: Request, code: str | None) -> Sighting:
        if request.line:
            labels, line = self._labels(stored), request.line
            label = next((one for one in labels if one.box.contains(line.x, line.y)), None)
            if label is None:
                raise DepotError("the code's box lies on no label")
        else:
            label = self.read(stored, code)
            assert label.line is not None
            line = label.line
        grey = as_grey(self._frame.pixels)
        barcodes = [request.barcode] if request.barcode else label.barcodes
        return Sighting(grey, label.box, line, request.logos or label.logos, barcodes)

    def prove_prior(self, stored: Carrier, code: str | None) -> None:
        try:
            label = self.read(stored, code)
        except DepotError as error:
            raise NoLayoutError(f"with the measured layout, {error}") from None
        if not (label.by_prior and stored.is_named(label.carrier or "")):
            raise NoLayoutError("the measured layout did not lead back to the code")

    def _labels(self, stored: Carrier) -> list[Label]:
        if stored is not self._tried:
            self._tried, self._result = stored, self._pipeline_with(stored).process(self._frame)
        if not self._result.labels:
            raise DepotError("no label was found in the photo")
        return sorted(self._result.labels, key=lambda label: -label.box.area)

    def _pipeline_with(self, stored: Carrier) -> WaybillPipeline:
        folder = self._path.parent
        with tempfile.TemporaryDirectory() as copy:
            for path in files_in(folder) if folder.exists() else ():
                shutil.copyfile(path, Path(copy, path.name))
            if stored.patterns or stored.layouts:
                write_carrier(Path(copy, self._path.name), stored)
            return WaybillPipeline(replace(self._settings, carriers=copy))


def _text(label: Label) -> str:
    assert label.code is not None
    return label.code.text


def _same(first: str, second: str) -> bool:
    """Patterns read O as 0 and I as 1 where a digit stands, and some spaces are optional."""
    plain = str.maketrans("OI", "01", " ")
    return first.translate(plain) == second.translate(plain)
