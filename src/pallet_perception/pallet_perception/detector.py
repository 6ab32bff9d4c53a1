"""Finds entry faces in depth with the Faster R-CNN. It proposes; `face` confirms and measures."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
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
    box: Array
    corners: Array
    """(4, 2): top left, top right, bottom right, bottom left."""


def network_input(depth: Array, camera: Pinhole, width: int, height: int) -> tuple[Array, Array]:
    """Depth stretched to the network's size, and the angle that its pixels then span in x and y.

    Pixels are picked and not averaged, since a mean of two depths is a point in thin air.
    """
    sx, sy = camera.width / width, camera.height / height
    to_source = np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2]])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    small = cv2.warpAffine(
        depth, to_source, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return small, np.array([sx / camera.fx, sy / camera.fy], np.float32)


def detect(model: Model, frame: DepthFrame, min_score: float, suppression: str) -> list[Detection]:
    """The faces that score `min_score` or more, best first."""
    width, height = model.metadata["input"]["width"], model.metadata["input"]["height"]
    depth, pixel_angles = network_input(frame.depth, frame.camera, width, height)
    outputs = model.run({"depth": depth[None, None], "pixel_angles": pixel_angles[None]})
    scores, boxes, corners = (output[0] for output in outputs)
    # The network counts from the picture's edge, and ROS from the first pixel's centre.
    scale = np.array([frame.camera.width / width, frame.camera.height / height])
    boxes = (boxes.reshape(-1, 2, 2) * scale - 0.5).reshape(-1, 4)
    corners = corners * scale - 0.5
    kept = soft_nms(_levelled(corners), scores, min_score, suppression)
    return [Detection(score, boxes[index], corners[index]) for index, score in kept]


# Averages the corners of each side: left, top, right, bottom.
_SIDES = np.zeros((8, 4))
_SIDES[[0, 6, 1, 3, 2, 4, 5, 7], [0, 0, 1, 1, 2, 2, 3, 3]] = 0.5


def _levelled(corners: Array) -> Array:
    """Boxes of the faces without their slant, which would make stacked pallets overlap."""
    boxes: Array = corners.reshape(-1, 8) @ _SIDES
    return boxes
