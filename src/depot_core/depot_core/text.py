"""Any line of Chinese or Latin text, by the PP-OCR recogniser in the `rapidocr` wheel."""

from __future__ import annotations

import importlib.metadata
from dataclasses import dataclass

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import FrameError, ModelError
from depot_core.inference import Session, read_model

_WEIGHTS = "rapidocr/models/PP-OCRv6_rec_small.onnx"
# The file claims IR 10, which ONNX Runtime 1.11 refuses, but uses nothing that new. Of a protobuf
# field that is given twice, the last counts.
_IR_VERSION_7 = b"\x08\x07"
_HEIGHT = 48
_STEP = 8
"""Columns of the input for each step of the output."""
_SQUEEZE = 0.8
"""Time grows with the width, and text that is this much narrower is read as well."""
_WIDEST = 2048


@dataclass(frozen=True)
class Transcript:
    """What a line says."""

    text: str
    confidences: tuple[float, ...]
    """The probability of each character."""
    positions: tuple[float, ...]
    """Each character's centre, as a share of the line's width."""


class TextReader:
    """Its time grows with a line's length, so give it no more than is needed."""

    def __init__(self, provider: str = "auto", threads: int = 1) -> None:
        # Importing rapidocr would load much that is never used.
        try:
            path = str(importlib.metadata.distribution("rapidocr").locate_file(_WEIGHTS))
        except importlib.metadata.PackageNotFoundError as error:
            raise ModelError("reading text needs the rapidocr package's weights") from error
        self._session = Session(read_model(path) + _IR_VERSION_7, path, provider, threads)
        # Class 0 is the blank and the last is the space. One string is leaner than 18,710.
        self._alphabet = "\0" + self._session.properties.pop("character").replace("\n", "") + " "

    def read(self, line: Array) -> Transcript:
        """`line` is an upright uint8 strip, grey or BGR."""
        (probabilities,) = self._session.run({"x": _input(line)})[0]
        classes = probabilities.argmax(1)
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        ends = np.append(starts[1:], len(classes))
        peaks = np.maximum.reduceat(probabilities[np.arange(len(classes)), classes], starts)
        runs = np.flatnonzero(classes[starts])
        text = "".join(self._alphabet[index] for index in classes[starts[runs]])
        runs = runs[len(text) - len(text.lstrip()) : len(text.rstrip())]
        centres = (starts + ends)[runs] / (2 * len(classes))
        return Transcript(text.strip(), tuple(peaks[runs].tolist()), tuple(centres.tolist()))


def _input(line: Array) -> Array:
    if not line.size:
        raise FrameError("the line of text is empty")
    steps = round(_SQUEEZE * _HEIGHT * line.shape[1] / line.shape[0] / _STEP)
    width = min(max(steps, 2) * _STEP, _WIDEST)
    method = cv2.INTER_AREA if line.shape[0] > _HEIGHT else cv2.INTER_LINEAR
    strip = cv2.resize(line, (width, _HEIGHT), interpolation=method)
    batch = np.empty((1, 3, _HEIGHT, width), np.float32)
    batch[0] = np.atleast_3d(strip).transpose(2, 0, 1) * np.float32(2 / 255) - 1
    return batch
