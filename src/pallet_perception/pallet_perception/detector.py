"""Finds entry faces in depth with the Faster R-CNN. It proposes; `face` confirms and measures."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from depot_core.arrays import Array
from depot_core.boxes import soft_nms
from depot_core.frame import DepthFrame
from depot_core.inference import Model
from depot_core.pinhole import Pinhole


@dataclass(frozen=True)
class Detection:
    """A likely entry face, in the pixels of the frame's grid. It may reach past the image."""

    score: float
    corners: Array
    """(4, 2): top left, top right, bottom right, bottom left."""


def network_input(depth: Array, camera: Pinhole, width: int, height: int) -> tuple[Array, Array]:
    """Depth stretched to the network's size, and the angle that its pixels then span in x and y.

    Pixels are picked and not averaged, since a mean of two depths is a point in thin air.
    """
    rows, columns = _picks(camera.height, height), _picks(camera.width, width)
    angles = [camera.width / width / camera.fx, camera.height / height / camera.fy]
    return depth.take(rows, 0).take(columns, 1), np.array(angles, np.float32)


@functools.lru_cache(maxsize=16)
def _picks(available: int, wanted: int) -> Array:
    return ((np.arange(wanted) + 0.5) * available / wanted).astype(np.intp)


def detect(model: Model, frame: DepthFrame, min_score: float, suppression: str) -> list[Detection]:
    """The faces that score `min_score` or more, best first."""
    width, height = model.metadata["input"]["width"], model.metadata["input"]["height"]
    depth, pixel_angles = network_input(frame.depth, frame.camera, width, height)
    outputs = model.run({"depth": depth[None, None], "pixel_angles": pixel_angles[None]})
    scores, _, corners = (output[0] for output in outputs)
    likely = (scores >= min_score).nonzero()[0]
    # The network counts from the picture's edge, and ROS from the first pixel's centre.
    corners = corners[likely] * (frame.camera.width / width, frame.camera.height / height) - 0.5
    kept = soft_nms(_levelled(corners), scores[likely], min_score, suppression)
    return [Detection(score, corners[index]) for index, score in kept]


# Averages the corners of each side: left, top, right, bottom.
_SIDES = np.zeros((8, 4))
_SIDES[[0, 6, 1, 3, 2, 4, 5, 7], [0, 0, 1, 1, 2, 2, 3, 3]] = 0.5


def _levelled(corners: Array) -> Array:
    """Boxes of the faces without their slant, which would make stacked pallets overlap."""
    boxes: Array = corners.reshape(-1, 8).dot(_SIDES)
    return boxes
