"""The YOLOv4 models at work: turned boxes of labels in a frame, and of the parts of a label."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from typing import Iterable, Sequence

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.inference import Model
from depot_core.turned_box import TurnedBox

CLASSES = ("label", "logo", "barcode", "line")
"""A `line` is large letters and digits: the sort code, or something that might be."""
OUTSIDE = 0
"""The grey of what lies beyond the image, for every network."""
_SAME_THING = 0.5
"""The share of the smaller of two boxes that the other must cover for them to be one thing."""


@dataclass(frozen=True)
class Part:
    """One thing that a network found."""

    name: str
    box: TurnedBox
    score: float


class Pyramid:
    """A grey image and its halvings, so that a cut-out costs the same at any scale."""

    def __init__(self, grey: Array) -> None:
        self.grey = grey
        self._levels = [grey]
        self._is_negative = False

    def negative(self) -> Pyramid:
        """The same image, whose cut-outs have black for white."""
        twin = copy.copy(self)
        twin._is_negative = not self._is_negative
        return twin

    def shows(self, box: TurnedBox) -> bool:
        """Whether all of it is inside the image."""
        x0, y0, x1, y1 = box.bounds
        return bool(min(x0, y0) >= 0 and x1 < self.grey.shape[1] and y1 < self.grey.shape[0])

    def cut_out(self, box: TurnedBox, width: int, height: int) -> Array:
        shrinking = min(box.width / width, box.height / height)
        level = int(math.log2(max(min(shrinking / 0.85, min(self.grey.shape) / 2), 1)))
        while len(self._levels) <= level:
            finer = self._levels[-1]
            rows, columns = finer.shape[0] // 2, finer.shape[1] // 2
            even = finer[: rows * 2, : columns * 2]
            self._levels.append(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
        scale = 0.5**level
        x, y = ((at + 0.5) * scale - 0.5 for at in (box.x, box.y))
        there = TurnedBox(x, y, box.width * scale, box.height * scale, box.angle)
        patch = there.cut_out(self._levels[level], width, height, OUTSIDE ^ 255 * self._is_negative)
        return ~patch if self._is_negative else patch


class Finder:
    """One model, which looks through a window of its own shape."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._size: tuple[int, int] = tuple(model.metadata["input"][k] for k in ("width", "height"))

    def find(self, image: Pyramid, region: TurnedBox, min_scores: dict[str, float]) -> list[Part]:
        """The classes that `min_scores` names, in and around a region; each class best first."""
        width, height = self._size
        if (region.width - region.height) * (width - height) < 0:
            region = region.turned(1)
        zoom = max(region.width / width, region.height / height)
        window = region.resized(width * zoom, height * zoom)
        patch = image.cut_out(window, width, height)
        (found,) = self.model.run({"image": patch[None].astype(np.float32)})
        (xx, xy, x0), (yx, yy, y0) = window.from_patch(width, height).tolist()
        parts = []
        for name, least in min_scores.items():
            rows = found[0, CLASSES.index(name)]
            candidates = (
                Part(
                    name,
                    TurnedBox(
                        xx * x + xy * y + x0,
                        yx * x + yy * y + y0,
                        wide * zoom,
                        high * zoom,
                        _angle(*direction) + window.angle,
                    ),
                    score,
                )
                for score, x, y, wide, high, *direction in rows[rows[:, 0] >= least].tolist()
            )
            parts += distinct(candidates)
        return parts


def distinct(parts: Iterable[Part]) -> list[Part]:
    """Without those that repeat an earlier one."""
    kept: list[Part] = []
    for part in parts:
        if not overlaps_any(part.box, [other.box for other in kept]):
            kept.append(part)
    return kept


def overlaps_any(box: TurnedBox, others: Sequence[TurnedBox]) -> bool:
    for other in others:
        apart = math.hypot(box.x - other.x, box.y - other.y)
        if apart < min(box.height, box.width, other.height, other.width) / 4:
            return True
        may_touch = apart < max(box.width, box.height, other.width, other.height)
        if may_touch and box.shared_area(other) > _SAME_THING * min(box.area, other.area):
            return True
    return False


def _angle(cos_twice: float, sin_twice: float, cos: float, sin: float) -> float:
    """The doubled angle gives the axis exactly, even where it is unclear which way is up."""
    axis = math.atan2(sin_twice, cos_twice) / 2
    return axis if cos * math.cos(axis) + sin * math.sin(axis) >= 0 else axis + math.pi
