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
from waybill_sorter.line_geometry import (
    between,
    is_clear_beyond,
    may_be_white_on_black,
    straightened,
    with_cell_before,
)
from waybill_sorter.result import Fault
from waybill_sorter.spelling import Spelling, spell

_WIDE_MARGIN = 3.0
"""In heights of the line, beyond each of its ends."""
_WORD_GAP, _CHARACTER_GAP = 0.85, 0.33
"""In the same unit: more blank paper than would lie before a next word, or character."""
_FEWEST_CHARACTERS = 5
"""A line with fewer letters and digits is no code, and gets no second look."""
_IN_SEGMENTS = re.compile(f"(?:[0-9A-Z{HIDDEN}]{{1,6}}[ -]+){{2,4}}[0-9A-Z{HIDDEN}]{{1,4}}")
_WORTH_NAMING = 0.2
"""Below this probability, a code is not even suspected."""
_AGREEMENT, _AGREEMENT_ON_RIVALS = 20.0, 2.0
"""How much a doubt shrinks when PP-OCR reads the same."""
_SURE_CHARACTER, _SURE_HANZI = 0.8, 0.93
"""Of PP-OCR, as a second witness and as the only one."""


@dataclass(frozen=True)
class Reading:
    """`code` is to be trusted only if there is no `fault`."""

    line: TurnedBox
    fault: Fault | None
    code: SortCode | None = None
    confidence: float = 0.0
    unknown_code_length: int = 0
    """If the line has the shape of a code but fits no grammar, its letters and digits."""


class LineReader:
    """Our own small network reads first. PP-OCR reads Chinese characters, and settles doubts."""

    def __init__(
        self, model: Model, general: TextReader, grammar: Grammar, min_confidence: float
    ) -> None:
        self.model, self._general, self._grammar = model, general, grammar
        self._min_confidence = min_confidence
        self._size = model.metadata["input"]["width"], model.metadata["input"]["height"]

    def read(self, image: Pyramid, line: TurnedBox, insist: bool) -> Reading:
        """To `insist` is to look again even if the first look finds no code at all."""
        seen = self._best_look(image, line, insist)
        if seen[1].probability < _WORTH_NAMING and may_be_white_on_black(image, line):
            negative = self._best_look(image.negative(), line, insist)
            if negative[1].probability >= _WORTH_NAMING:
                image, seen = image.negative(), negative
        line, spelling = seen
        code = spelling.code
        if code is None or spelling.probability < _WORTH_NAMING:
            is_cut = HIDDEN in spelling.text or not image.shows(strip_around(line))
            fault = Fault.CUT_OFF if is_cut and _is_promising(spelling) else Fault.UNREAD
            is_shaped = _IN_SEGMENTS.fullmatch(spelling.text) is not None
            return Reading(line, fault, unknown_code_length=_length(spelling.text) * is_shaped)
        if not self._is_whole(image, line, code):
            return Reading(line, Fault.CUT_OFF)
        confidence, if_agreed = _confidence(spelling, 1), _confidence(spelling, _AGREEMENT)
        if confidence < self._min_confidence <= if_agreed or HANZI in code.text:
            transcript = self._read_generally(image, line, spelling.text)
            if _agrees(transcript, code):
                confidence = if_agreed
            if HANZI in code.text:
                code, sureness = _with_hanzi(code, spelling.text, transcript)
                if sureness < _SURE_HANZI:
                    return Reading(line, Fault.DOUBTFUL, code, confidence * sureness)
        is_sure = confidence >= self._min_confidence
        return Reading(line, None if is_sure else Fault.DOUBTFUL, code, confidence)

    def warm_up(self, image: Pyramid) -> None:
        line = TurnedBox.around(image.grey)
        self._read_generally(image, line, self._look(image, strip_around(line)).text)

    def _best_look(
        self, image: Pyramid, line: TurnedBox, insist: bool
    ) -> tuple[TurnedBox, Spelling]:
        """A finder's line may be upside down, askew, or only a part of the code's row."""
        spelling = self._look(image, strip_around(line))
        if UPSIDE_DOWN in spelling.text or not spelling.text.strip(HIDDEN):
            line = line.turned(2)
            spelling = self._look(image, strip_around(line))
        if self._grammar.may_be_last_cell(spelling.text):
            line = with_cell_before(line)
            spelling = self._look(image, strip_around(line))
        has_hope = spelling.code or (insist and _is_promising(spelling))
        if _confidence(spelling, 1) >= self._min_confidence or not has_hope:
            return line, spelling
        strip, span = strip_around(line), spelling.span
        if HIDDEN in spelling.text or spelling.probability < 0.5:
            strip = strip_around(line, _WIDE_MARGIN)
            span = self._look(image, strip).span
        better = straightened(image, between(line, strip, span))
        again = self._look(image, strip_around(better))
        if again.code and spelling.code and again.code != spelling.code:
            # Two looks that disagree cannot both be discounted.
            again = replace(again, probability=again.probability * (1 - spelling.probability))
        return (better, again) if again.probability > spelling.probability else (line, spelling)

    def _look(self, image: Pyramid, strip: TurnedBox) -> Spelling:
        pixels = image.cut_out(strip, *self._size)
        (columns,) = self.model.run({"image": pixels[None].astype(np.float32)})
        return spell(columns[0], self._grammar)

    def _is_whole(self, image: Pyramid, line: TurnedBox, code: SortCode) -> bool:
        """One carrier's code with its end hidden can be another's, so look beyond such ends."""
        open_ends = [
            (side, next_)
            for side, next_ in zip((-1, 1), self._grammar.continuations(code))
            if next_
        ]
        if not open_ends:
            return True
        wider = self._look(image, strip_around(line, _WIDE_MARGIN))
        if (
            wider.code
            and wider.probability > _WORTH_NAMING
            and len(wider.code.text) > len(code.text)
        ):
            return False
        return all(is_clear_beyond(image, line, side, _gap_before(s)) for side, s in open_ends)

    def _read_generally(self, image: Pyramid, line: TurnedBox, text: str) -> Transcript:
        """PP-OCR wants its strip filled, and no character narrow."""
        strip = line.resized(line.width + 1.2 * line.height, line.height * 1.6)
        width = max(48 * strip.width / strip.height, 26 * (len(text) + text.count(HANZI)))
        return self._general.read(image.cut_out(strip, round(width), 48))


def _gap_before(symbols: set[str]) -> float:
    return _WORD_GAP if " " in symbols else _CHARACTER_GAP


def _is_promising(spelling: Spelling) -> bool:
    return _length(spelling.text) >= _FEWEST_CHARACTERS


def _length(text: str) -> int:
    return len(re.findall("[0-9A-Z]", text))


def _confidence(spelling: Spelling, discount: float) -> float:
    """Agreement says that the line is a whole code. Between two codes, both readers err alike."""
    odds_against = spelling.no_code / discount + spelling.rivals / min(
        discount, _AGREEMENT_ON_RIVALS
    )
    return spelling.probability / max(spelling.probability + odds_against, 1e-9)


def _skeleton(text: str) -> str:
    """Letters, digits and the places of Chinese characters."""
    symbols = map(symbol_of, unicodedata.normalize("NFKC", text).upper())
    return re.sub(f"[^0-9A-Z{HANZI}]", "", "".join(symbols))


def _agrees(transcript: Transcript, code: SortCode) -> bool:
    """Whether PP-OCR read the same characters, and was sure of each that it can be sure of."""
    read = [
        (symbol, confidence)
        for character, confidence in zip(transcript.text, transcript.confidences)
        for symbol in _skeleton(character)
    ]
    wanted = _skeleton(code.text)
    # Its zeros and Os are interchangeable, but only an O of its own vouches for an O.
    start = "".join(symbol for symbol, _ in read).replace("O", "0").rfind(wanted.replace("O", "0"))
    return start >= 0 and all(
        ours in ("0", HANZI) or (ours == theirs and confidence >= _SURE_CHARACTER)
        for ours, (theirs, confidence) in zip(wanted, read[start:])
    )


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
