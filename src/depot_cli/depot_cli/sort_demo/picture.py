"""The demo's picture: a few of the node's own debug images."""

from __future__ import annotations

from typing import Sequence

import cv2
import numpy as np
from sensor_msgs.msg import Image

from depot_cli.sort_demo.rig import BeltRig
from depot_core.arrays import Array
from depot_core.drawing import WHITE, Canvas
from depot_core.messages import stamp_seconds
from depot_ros.messages import bgr_pixels

_COLUMNS, _ROWS, _TILE_WIDTH = 2, 2, 800


class Album:
    """From each part of the run, it keeps the image that shows the most codes."""

    def __init__(self, rig: BeltRig) -> None:
        self._rig = rig
        self._images = rig.node.listen(Image, "debug_image")
        self._best: dict[int, tuple[int, float, Array]] = {}

    def look(self) -> None:
        answers = {stamp_seconds(answer.header.stamp): answer for answer in self._rig.answers}
        while self._images:
            image = self._images.pop()
            stamp = stamp_seconds(image.header.stamp)
            parcels = answers[stamp].parcels if stamp in answers else []
            codes = sum(parcel.seen and bool(parcel.sort_code) for parcel in parcels)
            part = int(min(stamp / self._rig.belt.duration, 0.999) * _COLUMNS * _ROWS)
            if part not in self._best or codes > self._best[part][0]:
                self._best[part] = codes, stamp, bgr_pixels(image)

    def sheet(self) -> Array:
        tiles = [_tile(stamp, pixels) for _, (_, stamp, pixels) in sorted(self._best.items())]
        return _grid(tiles)


def _tile(stamp: float, pixels: Array) -> Array:
    size = _TILE_WIDTH, round(_TILE_WIDTH * pixels.shape[0] / pixels.shape[1])
    canvas = Canvas(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    canvas.legend([(f"{stamp:.1f} s", WHITE)])
    return cv2.copyMakeBorder(canvas.image, 2, 2, 2, 2, cv2.BORDER_CONSTANT)


def _grid(tiles: Sequence[Array]) -> Array:
    padded = [*tiles, *[np.zeros_like(tiles[0])] * (-len(tiles) % _COLUMNS)]
    return np.vstack(
        [np.hstack(padded[at : at + _COLUMNS]) for at in range(0, len(padded), _COLUMNS)]
    )
