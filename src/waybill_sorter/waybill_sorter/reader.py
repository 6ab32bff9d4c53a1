"""Reading one line, and deciding whether to believe it."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from depot_core.inference import Model
from depot_core.text import TextReader, Transcript
from depot_core.turned_box import TurnedBox
from waybill_sorter.alphabet import HIDDEN, UPSIDE_DOWN, strip_around, symbol_of
from waybill_sorter.finder import Pyramid
from waybill_sorter.grammar import HANZI, Grammar, SortCode, is_hanzi
from waybill_sorter.result import Fault
from waybill_sorter.spelling import Spelling, spell

_MARGIN, _WIDE_MARGIN = 0.8, 2.4
"""In heights of the line, beyond each of its ends."""
_SHORTEST_CODE = 7
_WORTH_NAMING = 0.2
"""Below this probability, a code is not even suspected."""
_AGREEMENT = 20.0
"""How much the odds grow when PP-OCR reads the same. Both see the same blemishes, so not more."""
_SURE_CHARACTER = 0.9
"""Of PP-OCR."""
_CLEAR_PAPER = 0.75
"""Beyond an end, the least brightness as a share of the paper's behind the line."""


@dataclass(frozen=True)
class Reading:
    """`code` is to be trusted only if there is no `fault`."""

    line: TurnedBox
    fault: Fault | None
    code: SortCode | None = None
    confidence: float = 0.0


class LineReader:
    """Our own small network reads first. PP-OCR reads Chinese characters, and settles doubts."""

    def __init__(
        self, model: Model, general: TextReader, grammar: Grammar, min_confidence: float
    ) -> None:
        self.model, self._general, self._grammar = model, general, grammar
        self._min_confidence = min_confidence
        self._size = model.metadata["input"]["width"], model.metadata["input"]["height"]

    def read(self, image: Pyramid, line: TurnedBox) -> Reading:
        line, spelling, margin = self._best_look(image, line)
        code, confidence = spelling.code, spelling.probability
        if code is None or confidence < _WORTH_NAMING:
            is_cut = HIDDEN in spelling.text or not _is_in_view(image, line)
            return Reading(line, Fault.CUT_OFF if is_cut else Fault.UNREAD)
        if not self._is_whole(image, line, code):
            return Reading(line, Fault.CUT_OFF)
        could_settle = confidence < self._min_confidence <= _with_agreement(confidence)
        if could_settle or HANZI in code.text:
            transcript = self._read_generally(image, line, margin)
            if _agrees(transcript, code):
                confidence = _with_agreement(confidence)
            if HANZI in code.text:
                code, sureness = _with_hanzi(code, spelling.text, transcript)
                if sureness < _SURE_CHARACTER:
                    return Reading(line, Fault.DOUBTFUL, code, confidence * sureness)
        fault = None if confidence >= self._min_confidence else Fault.DOUBTFUL
        return Reading(line, fault, code, min(confidence, 1.0))

    def transcribe(self, image: Pyramid, line: TurnedBox) -> str:
        """The likeliest text, with no grammar."""
        line, spelling, margin = self._best_look(image, line)
        if HANZI not in spelling.text:
            return spelling.text
        hanzi = filter(is_hanzi, self._read_generally(image, line, margin).text)
        return re.sub(HANZI, lambda _: next(hanzi, HANZI), spelling.text)

    def _best_look(self, image: Pyramid, line: TurnedBox) -> tuple[TurnedBox, Spelling, float]:
        """A finder's line may be upside down, or stop short of the code's end."""
        spelling = self._look(image, line, _MARGIN)
        if UPSIDE_DOWN in spelling.text:
            line = line.turned(2)
            spelling = self._look(image, line, _MARGIN)
        if spelling.probability < 0.5 and len(spelling.text) >= _SHORTEST_CODE:
            wider = self._look(image, line, _WIDE_MARGIN)
            if wider.probability > spelling.probability or HIDDEN in spelling.text:
                return line, wider, _WIDE_MARGIN
        return line, spelling, _MARGIN

    def _look(self, image: Pyramid, line: TurnedBox, margin: float) -> Spelling:
        strip = image.cut_out(strip_around(line, margin), *self._size)
        (columns,) = self.model.run({"image": strip[None].astype(np.float32)})
        return spell(columns[0], self._grammar)

    def _is_whole(self, image: Pyramid, line: TurnedBox, code: SortCode) -> bool:
        """One carrier's code with its end hidden can be another's, so look beyond such ends."""
        open_sides = [
            side for side, is_open in zip((-1, 1), self._grammar.open_ends(code)) if is_open
        ]
        if not open_sides:
            return True
        wider = self._look(image, line, _WIDE_MARGIN)
        is_contradicted = (
            wider.code is not None
            and wider.probability > 0.5
            and len(wider.code.text) > len(code.text)
        )
        paper = np.percentile(image.cut_out(line, 48, 4), 75)
        return not is_contradicted and all(
            np.percentile(image.cut_out(_beyond(line, side), 6, 6), 60) > _CLEAR_PAPER * paper
            for side in open_sides
        )

    def _read_generally(self, image: Pyramid, line: TurnedBox, margin: float) -> Transcript:
        strip = strip_around(line, margin)
        return self._general.read(image.cut_out(strip, round(48 * strip.width / strip.height), 48))


def _beyond(line: TurnedBox, side: int) -> TurnedBox:
    """Where one more character would stand."""
    x, y = line.centre + side * (line.width / 2 + 0.6 * line.height) * line.axes[0]
    return replace(line, x=float(x), y=float(y), width=0.6 * line.height)


def _is_in_view(image: Pyramid, line: TurnedBox) -> bool:
    x0, y0, x1, y1 = strip_around(line).bounds
    return bool(min(x0, y0) >= 0 and x1 < image.grey.shape[1] and y1 < image.grey.shape[0])


def _with_agreement(probability: float) -> float:
    return _AGREEMENT * probability / (1 + (_AGREEMENT - 1) * probability)


def _skeleton(text: str) -> str:
    """Letters, digits and the places of Chinese characters, without what PP-OCR cannot tell."""
    symbols = map(symbol_of, unicodedata.normalize("NFKC", text).upper())
    return re.sub(f"[^0-9A-Z{HANZI}]", "", "".join(symbols))


def _agrees(transcript: Transcript, code: SortCode) -> bool:
    sure = "".join(
        character if confidence >= _SURE_CHARACTER or not character.isalnum() else "?"
        for character, confidence in zip(transcript.text, transcript.confidences)
    )
    return _skeleton(code.text) in _skeleton(sure.replace("?", HANZI * 9))


def _with_hanzi(code: SortCode, row: str, transcript: Transcript) -> tuple[SortCode | None, float]:
    """The code with its Chinese characters filled in, and how sure the least sure of them is."""
    read = [entry for entry in zip(transcript.text, transcript.confidences) if is_hanzi(entry[0])]
    count = code.text.count(HANZI)
    if len(read) > row.count(HANZI):
        read = [entry for entry in read if entry[0] != "一"]  # A hyphen looks like it.
    # What precedes a row's last cell does not matter, but that cell's own end must.
    run = re.search(f"{HANZI}*$", _skeleton(transcript.text))
    ends_alike = run is not None and code.text.endswith("-" + run[0]) and len(run[0]) == count
    if len(read) != count and not ends_alike:
        return None, 0.0
    characters, confidences = zip(*read[-count:])

    def filled(texts: tuple[str, ...]) -> tuple[str, ...]:
        left = iter(characters)
        return tuple(re.sub(HANZI, lambda _: next(left), text) for text in texts)

    return replace(code, text=filled((code.text,))[0], segments=filled(code.segments)), min(
        confidences
    )
