"""Pictures of frames, and shapes and labels on top of them. Colours are BGR."""

from __future__ import annotations

import math
from typing import Sequence, Tuple

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame

Colour = Tuple[int, int, int]

WHITE: Colour = (255, 255, 255)
GREY: Colour = (175, 175, 175)
_BACKGROUND: Colour = (26, 22, 20)
_AXIS_COLOURS: tuple[Colour, ...] = ((70, 70, 255), (80, 230, 80), (255, 150, 60))
_MIN_WIDTH = 640
_NEAREST_DRAWN = 0.02
_MIN_LOG_SPAN = 0.4
_SUBPIXEL_BITS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_depth(depth: Array, focus: float | None = None) -> Array:
    """Depth in pseudo-colour: bright for near, dark for far and near black for no return.

    The middle of the palette goes to the depth `focus`, or else to the median.
    """
    has_return = depth > 0
    levels = np.zeros(depth.shape, np.uint8)
    if has_return.any():
        # Equal ratios get equal steps, so that neither a near floor nor a far wall takes them all.
        log_depth = np.log(depth[has_return])
        near, median, far = np.percentile(log_depth[:: 1 + log_depth.size // 5000], (1, 50, 99))
        middle = math.log(max(focus, _NEAREST_DRAWN)) if focus else median
        stops = (min(near, middle - _MIN_LOG_SPAN), middle, max(far, middle + _MIN_LOG_SPAN))
        levels[has_return] = np.interp(log_depth, stops, (235, 125, 0))
    picture: Array = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)
    picture[~has_return] = _BACKGROUND
    return picture


class Canvas:
    """A BGR picture to draw on. Lines and text grow with it."""

    def __init__(self, image: Array) -> None:
        self.image = image
        self._height, self._width = image.shape[:2]
        self._size = max(1.0, self._width / 800)
        self._labels: list[tuple[int, int, int, int]] = []

    @property
    def inset_height(self) -> int:
        """That of a picture that suits a label's text."""
        return round(22 * self._size)

    def polygon(
        self, pixels: Array, colour: Colour, fill: float = 0.0, weight: float = 2.0
    ) -> None:
        """An outline, tinted inside with the opacity `fill`."""
        corners = np.rint(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)
        if fill:
            tinted = cv2.fillPoly(self.image.copy(), [corners], colour, cv2.LINE_AA, _SUBPIXEL_BITS)
            self.image = cv2.addWeighted(tinted, fill, self.image, 1 - fill, 0)
        thickness = round(weight * self._size)
        cv2.polylines(self.image, [corners], True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def label(
        self, text: str, around: Array, colour: Colour, inset: Array | None = None
    ) -> Array | None:
        """Lines of text above these pixels, moved to stay in the picture and off earlier labels.

        `inset` is a small BGR picture to put over the text. Gives the plate's top left and bottom
        right, or None if there was no room for it.
        """
        pad, lines = round(5 * self._size), text.split("\n")
        sizes = [self._text_size(line) for line in lines]
        inset_rows, inset_columns = (0, 0) if inset is None else inset.shape[:2]
        width = max(inset_columns, *(size[0] for size in sizes)) + 2 * pad
        above_text = inset_rows + pad if inset_rows else 0
        height = above_text + sum(size[1] + pad for size in sizes) + pad
        left = int(max(min(around[:, 0].mean() - width / 2, self._width - width), 0))
        wanted = around[:, 1].min() - height - 2 * pad
        if wanted < 0 and around[:, 1].max() + height + 2 * pad < self._height:
            wanted = around[:, 1].max() + 2 * pad
        tops = sorted(range(0, self._height - height, pad), key=lambda y: abs(y - wanted))
        top = next((y for y in tops if self._is_free(left, y, width, height)), None)
        if top is None:
            return None
        self._labels.append((left, top, width, height))
        plate = self.image[top : top + height, left : left + width]
        plate[:] = 0.1 * plate + 0.9 * np.array(_BACKGROUND)
        if inset is not None:
            room = plate[pad : pad + inset_rows, pad : pad + inset_columns]
            room[:] = inset[:, : room.shape[1]]
        baseline, scale, thickness = top + above_text - 1, 0.5 * self._size, round(self._size)
        for line, (_, line_height) in zip(lines, sizes):
            baseline += pad + line_height
            start = (left + pad, baseline)
            cv2.putText(self.image, line, start, _FONT, scale, colour, thickness, cv2.LINE_AA)
        return np.array([(left, top), (left + width, top + height)])

    def legend(self, entries: Sequence[tuple[str, Colour]]) -> None:
        """A row of coloured words along the bottom edge."""
        left = 8.0
        for text, colour in entries:
            width = self._text_size(text)[0] + round(14 * self._size)
            self.label(text, np.array([[left + width / 2, 2.0 * self._height]]), colour)
            left += width

    def _text_size(self, text: str) -> Sequence[int]:
        return cv2.getTextSize(text, _FONT, 0.5 * self._size, round(self._size))[0]

    def _is_free(self, left: int, top: int, width: int, height: int) -> bool:
        return not any(
            left < x + w and x < left + width and top < y + h and y < top + height
            for x, y, w, h in self._labels
        )


class DepthCanvas(Canvas):
    """A frame's picture, enlarged if small. Points are given in the optical frame."""

    def __init__(self, frame: DepthFrame, focus: float | None = None) -> None:
        self._frame = frame
        self._zoom = math.ceil(_MIN_WIDTH / max(frame.depth.shape))
        height, width = (side * self._zoom for side in frame.depth.shape)
        self._camera = frame.camera.resized(width, height)
        picture = colour_depth(frame.depth, focus)
        super().__init__(cv2.resize(picture, (width, height), interpolation=cv2.INTER_NEAREST))

    def pixels(self, points: Array) -> Array:
        """Where points (count, 3) appear. Those behind the camera land far off to their side."""
        in_front = np.maximum(points, (-np.inf, -np.inf, _NEAREST_DRAWN))
        return np.asarray(self._camera.project(in_front).clip(-1e5, 1e5))

    def box_pixels(self, bbox: Sequence[float]) -> Array:
        """The four corners in the picture of a box that is given in source pixels."""
        x0, y0, x1, y1 = bbox
        corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)
        source = self._frame.source_pixels
        if source is not None:
            cells = [np.square(source - corner).sum(axis=-1).argmin() for corner in corners]
            corners = np.column_stack(np.divmod(cells, source.shape[1])[::-1]).astype(float)
        return np.asarray((corners + 0.5) * self._zoom - 0.5)

    def axes(self, position: Array, rotation: Array, length: float) -> None:
        """A frame's x, y and z in red, green and blue, as in RViz."""
        ends = self.pixels(np.vstack([position, position + length * rotation.T]))
        origin, *tips = (tuple(end) for end in np.rint(ends).astype(int).tolist())
        for tip, colour in reversed(list(zip(tips, _AXIS_COLOURS))):
            for shade, thickness in ((_BACKGROUND, 4), (colour, 2)):
                cv2.line(self.image, origin, tip, shade, round(thickness * self._size), cv2.LINE_AA)
