"""An image in, labels and their sort codes out."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.colour import as_grey
from depot_core.frame import ImageFrame
from depot_core.inference import Model
from depot_core.text import TextReader
from depot_core.turned_box import TurnedBox
from waybill_sorter.carrier import load_carriers
from waybill_sorter.finder import Finder, Part, Pyramid, distinct, overlaps_any
from waybill_sorter.grammar import Grammar
from waybill_sorter.label_reader import LabelReader
from waybill_sorter.logos import LogoMatcher
from waybill_sorter.reader import LineReader
from waybill_sorter.regions import GROWTH, white_regions
from waybill_sorter.result import Label, WaybillResult
from waybill_sorter.settings import ReadingSettings

MODELS = Path(__file__).with_name("models")
_MOST_REGIONS = 64
_WORTH_A_CROP = 0.25
_REGIONS_SIDE = 400
_SMALLEST_SIDE = 12
"""Pixels. No code can be read in less."""


class WaybillPipeline:
    """Keeps the models loaded. Each frame is judged on its own."""

    def __init__(self, settings: ReadingSettings | None = None) -> None:
        self.settings = settings = settings or ReadingSettings()

        def load(path: str, kind: str) -> Model:
            return Model(path or MODELS / f"{kind}.onnx", kind, settings.provider, settings.threads)

        self.carriers = load_carriers(settings.carriers)
        self.model = load(settings.model, "waybill")
        self.label_finder = Finder(self.model)
        parts = Finder(load(settings.parts_model, "waybill_parts"))
        # PP-OCR's input has no fixed width, and TensorRT would build an engine for each.
        general = TextReader("cpu" if settings.provider == "cpu" else "cuda", settings.threads)
        grammar = Grammar({carrier.name: carrier.patterns for carrier in self.carriers})
        code_model = load(settings.code_model, "waybill_code")
        self._lines = LineReader(code_model, general, grammar, settings.min_confidence)
        self._labels = LabelReader(parts, LogoMatcher(self.carriers), self._lines, settings)

    def warm_up(self) -> None:
        """Run each network once, which is when TensorRT builds its engines."""
        frame = ImageFrame(np.full((48, 64), 128, np.uint8))
        self.process(frame)
        self._lines.warm_up(_pyramid(frame))

    def process(self, frame: ImageFrame) -> WaybillResult:
        if min(frame.pixels.shape[:2]) < _SMALLEST_SIDE:
            return WaybillResult()
        image = _pyramid(frame)
        regions = self._regions(image, frame.pixels)
        labels = [self._labels.read(image, region, regions) for region in regions]
        if not any(label.score >= self.settings.min_score for label in labels):
            # A scan, or a photo that was cropped close, has no edge to find a label by.
            whole = TurnedBox.around(image.grey).grown(1 / GROWTH)
            labels = [self._labels.read(image, Part("label", whole, 0.0), ())]
        kept: list[Label] = []
        for label in sorted(labels, key=lambda label: (label.code is None, -label.score)):
            if label.score >= self.settings.min_score and not any(_is_same(label, o) for o in kept):
                kept.append(label)
        return WaybillResult(tuple(kept))

    def parts(self, frame: ImageFrame, label: TurnedBox) -> list[Part]:
        """The logos, barcodes and lines in a crop around a label."""
        return [
            part for part in self._labels.parts(_pyramid(frame), label)[0] if part.name != "label"
        ]

    def _regions(self, image: Pyramid, pixels: Array) -> list[Part]:
        """Where labels may be: by the network, and by colour."""
        whole = TurnedBox.around(pixels)
        least = min(_WORTH_A_CROP, self.settings.min_score)
        found = self.label_finder.find(image, whole, {"label": least})
        shrink = min(_REGIONS_SIDE / max(whole.width, whole.height), 1)
        width, height = (max(round(side * shrink), 1) for side in (whole.width, whole.height))
        small = cv2.resize(cv2.resize(pixels, (2 * width, 2 * height)), (width, height))
        to_source = whole.from_patch(width, height)
        white = [Part("label", box.mapped(to_source), 0.0) for box in white_regions(small)]
        return distinct(found + white)[:_MOST_REGIONS]


def _pyramid(frame: ImageFrame) -> Pyramid:
    return Pyramid(as_grey(frame.pixels))


def _is_same(label: Label, other: Label) -> bool:
    """Two regions can lead to one label. Two labels that overlap each have a line of their own."""
    if label.code and other.code and label.line and other.line:
        return overlaps_any(label.line, [other.line])
    return overlaps_any(label.box, [other.box])
