"""Frames from a camera that is mounted on its side or upside down."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole

# The optical frame of a picture that np.rot90 has turned, from that of the picture before.
_QUARTER_TURN = np.array([[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


def turned_upright(frame: DepthFrame) -> tuple[DepthFrame, Array | None]:
    """The frame turned by quarters until up is nearest the top, and the rotation that did it.

    The rotation is None when up is unknown or the frame is upright already.
    """
    if frame.up is None:
        return frame, None
    quarters = round(math.atan2(frame.up[0], -frame.up[1]) / (math.pi / 2)) % 4
    if not quarters:
        return frame, None
    camera, rays, source = frame.camera, frame.rays, frame.source_pixels
    if source is None:
        source = np.indices(frame.depth.shape, np.float32)[::-1].transpose(1, 2, 0)
    for _ in range(quarters):
        old = camera
        camera = Pinhole(old.height, old.width, old.fy, old.fx, old.cy, old.width - 1 - old.cx)
    turn = np.linalg.matrix_power(_QUARTER_TURN, quarters)
    if rays is not None:
        rays = np.rot90(rays, quarters) @ turn[:2, :2].T.astype(np.float32)
    upright = dataclasses.replace(
        frame,
        depth=np.ascontiguousarray(np.rot90(frame.depth, quarters)),
        camera=camera,
        rays=rays,
        source_pixels=np.rot90(source, quarters),
        up=turn @ frame.up,
    )
    return upright, turn
