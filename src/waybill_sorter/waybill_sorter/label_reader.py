"""One label: its parts, its carrier, and which of its lines is the code."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace
from typing import Iterable, Iterator, Sequence

from depot_core.turned_box import TurnedBox
from waybill_sorter.barcode import tracking_number
from waybill_sorter.finder import Finder, Part, Pyramid, overlaps_any
from waybill_sorter.logos import LogoMatch, LogoMatcher
from waybill_sorter.prior import place_code
from waybill_sorter.reader import LineReader, Reading
from waybill_sorter.regions import GROWTH
from waybill_sorter.result import Fault, Label
from waybill_sorter.settings import ReadingSettings

_PART_SCORES = {"label": 0.2, "logo": 0.15, "barcode": 0.3, "line": 0.15}
_WORTH_A_CLOSER_CROP = 0.25
_CLOSE_GROWTH, _FAINT_LINE = 1.1, 0.03
_MOST_LOGOS, _MOST_LINES = 3, 4
_NEARLY_ALL, _LINES_IF_CUT = 0.85, 2
_WORTH_MATCHING = 0.3
_STRIP_ASPECT = 3.5


class LabelReader:
    """Tries the position prior first, and then the most prominent lines."""

    def __init__(
        self, finder: Finder, logos: LogoMatcher, reader: LineReader, settings: ReadingSettings
    ) -> None:
        self._finder, self._logos, self._reader, self._settings = finder, logos, reader, settings

    def parts(self, image: Pyramid, label: TurnedBox) -> tuple[list[Part], list[LogoMatch]]:
        """What a crop around a label holds, and the known logos among that, fitted closely."""
        parts, matches = self._finder.find(image, label.grown(GROWTH), _PART_SCORES), []
        logos = [at for at, p in enumerate(parts) if p.name == "logo" and p.score > _WORTH_MATCHING]
        for at in logos[:_MOST_LOGOS]:
            if match := self._logos.match(image.grey, parts[at].box):
                parts[at] = Part("logo", match.box, 1.0)
                matches.append(match)
        return parts, matches

    def read(self, image: Pyramid, region: Part, regions: Sequence[Part]) -> Label:
        """What is in a region. `regions` are all of the frame's."""
        parts, matches = self.parts(image, region.box)
        papers = (p for p in parts if p.name == "label" and overlaps_any(p.box, [region.box]))
        paper = next(papers, replace(region, score=0.0))
        others = [other.box for other in regions if other is not region]
        own = [part for part in parts if _belongs(part.box, paper.box, others)]
        logos, barcodes, lines = (
            [p for p in own if p.name == n] for n in ("logo", "barcode", "line")
        )
        label = Label(
            paper.box,
            (region.score + 2 * paper.score) / 3,
            logos=tuple(part.box for part in logos),
            barcodes=tuple(part.box for part in barcodes),
        )
        matches = [match for match in matches if match.box in label.logos]
        label = replace(label, carrier=matches[0].carrier.name if matches else None)
        lines += _as_bare_line(paper)
        # A label that the frame cuts gets less effort: on a belt, the next frame shows it whole.
        is_whole = image.shows(paper.box.grown(_NEARLY_ALL))
        candidates = self._candidate_lines(matches, label.barcodes, lines)
        tried = itertools.islice(candidates, None if is_whole else _LINES_IF_CUT)
        label = self._with_code(image, label, tried, is_whole)
        if label.fault is Fault.UNREAD and not is_whole:
            label = replace(label, fault=Fault.CUT_OFF)
        if not label.code and label.score > _WORTH_A_CLOSER_CROP and is_whole:
            # Small print shows better in a closer crop.
            closer = self._finder.find(image, paper.box.grown(_CLOSE_GROWTH), {"line": _FAINT_LINE})
            lines = [part for part in closer if _belongs(part.box, paper.box, others)]
            label = self._with_code(image, label, self._candidate_lines((), (), lines), True)
        if label.code:
            # The code is a second witness that this is a label.
            label = replace(label, score=(1 + label.score) / 2)
        if self._settings.read_barcode and (is_whole or label.code):
            numbers = (tracking_number(image.grey, box) for box in label.barcodes[:2])
            label = replace(label, tracking_number=next(filter(None, numbers), None))
        return label

    def _with_code(
        self, image: Pyramid, label: Label, lines: Iterable[tuple[TurnedBox, bool]], insist: bool
    ) -> Label:
        """From the first line that fits. A lesser line never stands in for a doubtful one."""
        longest_unknown = 0
        for line, by_prior in lines:
            if label.suspected and label.line and not overlaps_any(line, [label.line]):
                continue
            reading = self._reader.read(image, line, insist)
            longest_unknown = max(longest_unknown, reading.unknown_code_length)
            if label.suspected and reading.code != label.suspected:
                continue
            # Beside a longer code of an unknown carrier, a short line that fits is a coincidence.
            if reading.code and sum(map(str.isalnum, reading.code.text)) < longest_unknown - 1:
                continue
            if reading.fault is not Fault.UNREAD:
                label = _with_reading(label, reading, by_prior)
            if label.code:
                break
        return label

    def _candidate_lines(
        self, matches: Sequence[LogoMatch], barcodes: Sequence[TurnedBox], lines: Sequence[Part]
    ) -> Iterator[tuple[TurnedBox, bool]]:
        """Where the prior expects the code, then the most prominent lines; and which is which."""
        prominent = sorted(lines, key=lambda p: -p.score * p.box.height * math.sqrt(p.box.width))
        left = [part.box for part in prominent]
        for placement in place_code(matches, barcodes)[:1] if self._settings.position_prior else ():
            # The layout gives the code's cell. The network, if it saw the line, gives its ends.
            there = [box for box in left if overlaps_any(box, [placement.line])][:1]
            left = [box for box in left if box not in there]
            yield (_facing(there[0], placement.line.angle) if there else placement.line), True
        for box in left[:_MOST_LINES]:
            yield box, False


def _as_bare_line(paper: Part) -> list[Part]:
    """A strip of paper is a picture that was cropped to its code."""
    strip = paper.box if paper.box.width > paper.box.height else paper.box.turned(1)
    if strip.width < _STRIP_ASPECT * strip.height:
        return []
    return [Part("line", strip.resized(strip.width - strip.height / 2, strip.height / 1.7), 0.0)]


def _belongs(part: TurnedBox, paper: TurnedBox, others: Sequence[TurnedBox]) -> bool:
    """A crop also shows the neighbours. Paper on a white bag has no sure edge, hence the slack."""
    if paper.contains(part.x, part.y):
        return True
    is_near = paper.grown(1.3).contains(part.x, part.y)
    return is_near and not any(other.contains(part.x, part.y) for other in others)


def _facing(box: TurnedBox, angle: float) -> TurnedBox:
    """Read from whichever side comes nearest to that angle."""
    return box.turned(round((angle - box.angle) / (math.pi / 2)))


def _with_reading(label: Label, reading: Reading, by_prior: bool) -> Label:
    code = None if reading.fault else reading.code
    # With no known logo, a code that only one carrier prints names the carrier.
    carrier = label.carrier or (code.carriers[0] if code and len(code.carriers) == 1 else None)
    return replace(
        label,
        box=replace(_facing(label.box, reading.line.angle), angle=reading.line.angle),
        code=code,
        suspected=reading.code if reading.fault else None,
        fault=reading.fault,
        confidence=reading.confidence,
        carrier=carrier,
        line=reading.line,
        by_prior=by_prior,
    )
