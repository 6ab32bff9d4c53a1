"""A rectangle at any angle in an image, such as a label or a line of text."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from depot_core.arrays import Array

_UNIT_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


@dataclass(frozen=True)
class TurnedBox:
    """In pixels, whose centres lie at whole coordinates. `width` runs the way the text does."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0
    """Radians from the image's +x to the direction of reading, clockwise on a screen."""

    @classmethod
    def from_corners(cls, corners: Array) -> TurnedBox:
        """The box nearest to four corners in the order of `corners`, even if they are skewed."""
        along = (corners[1] - corners[0] + corners[2] - corners[3]) / 2
        down = (corners[3] - corners[0] + corners[2] - corners[1]) / 2
        width = math.hypot(*along)
        height = abs(along[0] * down[1] - along[1] * down[0]) / max(width, 1e-9)
        x, y = corners.mean(0)
        return cls(float(x), float(y), width, float(height), math.atan2(along[1], along[0]))

    @classmethod
    def around(cls, image: Array) -> TurnedBox:
        """The whole of an image."""
        height, width = image.shape[:2]
        return cls((width - 1) / 2, (height - 1) / 2, width, height)

    @property
    def centre(self) -> Array:
        return np.array([self.x, self.y])

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def axes(self) -> Array:
        """Unit vectors as rows: the way the text runs, and the way the next line lies."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def corners(self) -> Array:
        """(4, 2): the text's top left, top right, bottom right and bottom left."""
        corners: Array = (_UNIT_CORNERS * (self.width, self.height)) @ self.axes + self.centre
        return corners

    @property
    def bounds(self) -> Array:
        """The upright box around it: x0, y0, x1, y1."""
        corners = self.corners
        return np.concatenate([corners.min(0), corners.max(0)])

    def contains(self, x: float, y: float) -> bool:
        along, down = np.abs(self.axes @ (x - self.x, y - self.y))
        return bool(along <= self.width / 2 and down <= self.height / 2)

    def shared_area(self, other: TurnedBox) -> float:
        first, second = (box.corners.astype(np.float32) for box in (self, other))
        return float(cv2.intersectConvexConvex(first, second)[0])

    def resized(self, width: float, height: float) -> TurnedBox:
        return replace(self, width=width, height=height)

    def grown(self, factor: float) -> TurnedBox:
        return self.resized(self.width * factor, self.height * factor)

    def turned(self, quarters: int) -> TurnedBox:
        """The same area, read from another side."""
        sides = (self.height, self.width) if quarters % 2 else (self.width, self.height)
        angle = math.remainder(self.angle + quarters * math.pi / 2, math.tau)
        return TurnedBox(self.x, self.y, *sides, angle)

    def mapped(self, matrix: Array) -> TurnedBox:
        """Through a 2x3 affine map."""
        return TurnedBox.from_corners(self.corners @ matrix[:, :2].T + matrix[:, 2])

    def from_patch(self, width: int, height: int) -> Array:
        """The 2x3 map from the pixels of a `cut_out` of that size to the image's."""
        linear = self.axes.T * (self.width / width, self.height / height)
        return np.column_stack([linear, self.centre - linear @ ((width - 1) / 2, (height - 1) / 2)])

    def cut_out(self, image: Array, width: int, height: int, outside: int | None = None) -> Array:
        """Its content, upright at that size. Beyond the image is `outside`, or else its edge."""
        # Sampling finely and then averaging keeps thin strokes when the box shrinks.
        fine_x = max(round(self.width / width + 0.25), 1)
        fine_y = max(round(self.height / height + 0.25), 1)
        size = (width * fine_x, height * fine_y)
        patch: Array = cv2.warpAffine(
            image,
            self.from_patch(*size),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
            borderValue=(outside or 0,) * 3,
        )
        if size != (width, height):
            patch = cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)
        return patch
