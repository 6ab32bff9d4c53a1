"""A picture of a camera's frame in which no text can be read, but for what is unveiled."""

from __future__ import annotations

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.drawing import Canvas
from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox

_SHORTEST, _LONGEST = 640, 1280
_LEAST_ROOM = (400, 160)
"""The width and height that a label needs, however thin the frame is."""
_WIDEST_INSET = 16
# In cells along the frame's longer side, so that a close-up hides as much as a wide view does.
_STROKE_CELLS, _WIDEST_STROKE, _SHOWN_CELLS = 384, 17, 64


class VeiledCanvas(Canvas):
    """Hiding all and showing a little is safe even when a detector misses something."""

    def __init__(self, frame: ImageFrame) -> None:
        self._source = frame.pixels
        size = _fitted(frame.pixels, min(max(*frame.pixels.shape[:2], _SHORTEST), _LONGEST))
        self._zoom = np.divide(size, frame.pixels.shape[1::-1])
        veiled = _bgr(cv2.resize(_without_text(frame.pixels), size))
        wider, higher = (max(least - side, 0) for least, side in zip(_LEAST_ROOM, size))
        self._offset = np.array([0, higher])
        super().__init__(cv2.copyMakeBorder(veiled, higher, 0, 0, wider, cv2.BORDER_CONSTANT))

    def pixels(self, source_pixels: Array) -> Array:
        """Where the frame's pixels (count, 2) are in the picture."""
        return np.asarray((source_pixels + 0.5) * self._zoom - 0.5 + self._offset)

    def unveil(self, box: TurnedBox) -> None:
        """Show that part of the frame as it is."""
        shown = TurnedBox.from_corners(self.pixels(box.corners))
        width, height = (min(max(round(s), 1), _LONGEST) for s in (shown.width, shown.height))
        patch, back = (
            _bgr(box.cut_out(self._source, width, height)),
            shown.from_patch(width, height),
        )
        whole = self.image.shape[1::-1]
        cv2.warpAffine(patch, back, whole, self.image, borderMode=cv2.BORDER_TRANSPARENT)

    def straightened(self, line: TurnedBox) -> Array:
        """A line of the frame's text, upright and sharp, as an inset for a label."""
        aspect = min(max(line.width / max(line.height, 1.0), 1.0), _WIDEST_INSET)
        size = round(aspect * self.inset_height), self.inset_height
        inset = _bgr(line.cut_out(self._source, *size))
        return cv2.normalize(inset, inset, 0, 255, cv2.NORM_MINMAX)


def _without_text(pixels: Array) -> Array:
    """Strokes are erased before it is made coarse, since coarse digits can be worked out."""
    small = cv2.resize(pixels, _fitted(pixels, _STROKE_CELLS), interpolation=cv2.INTER_AREA)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDEST_STROKE, _WIDEST_STROKE))
    for erasing_dark_then_light in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        small = cv2.morphologyEx(small, erasing_dark_then_light, brush)
    return cv2.resize(small, _fitted(pixels, _SHOWN_CELLS), interpolation=cv2.INTER_AREA)


def _fitted(pixels: Array, longer_side: int) -> tuple[int, int]:
    height, width = pixels.shape[:2]
    scale = longer_side / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _bgr(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
