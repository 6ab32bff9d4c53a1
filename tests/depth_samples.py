"""A small depth image in which neighbours differ, and its points through various lenses."""

import cv2
import numpy as np
from hypothesis import settings

from depot_core.pinhole import Pinhole

CAMERA = Pinhole(88, 72, 80.0, 82.0, 44.7, 34.2)
HOLE = np.s_[30:40, 25:45]

seeded = settings(max_examples=30, deadline=None, derandomize=True, database=None)


def millimetres(camera=CAMERA):
    """A rough wall with one patch that returns nothing."""
    depth = np.random.default_rng(1).integers(1500, 2500, (camera.height, camera.width), np.uint16)
    depth[HOLE] = 0
    return depth


def metres(camera=CAMERA):
    return millimetres(camera) * np.float32(0.001)


def points_on(rays, depth):
    return (np.dstack([rays, np.ones_like(depth)]) * depth[..., None]).astype(np.float32)


def frame_points(frame):
    rays = frame.camera.ray_grid() if frame.rays is None else frame.rays
    return points_on(rays, frame.depth)[frame.depth > 0]


def barrel_rays(camera=CAMERA, strength=0.3):
    """The rays of a lens whose pitch grows by half towards the corners."""
    rays = camera.ray_grid()
    return rays * (1 + strength * np.square(rays).sum(axis=-1, keepdims=True))


def enclosed_holes(depth):
    """The sizes of the empty regions that do not reach the border."""
    empty = np.pad(depth == 0, 1, constant_values=True).astype(np.uint8)
    return cv2.connectedComponentsWithStats(empty)[2][2:, cv2.CC_STAT_AREA].tolist()


def write_calibration(path, camera=CAMERA):
    path.write_text(
        f"image_width: {camera.width}\nimage_height: {camera.height}\n"
        "camera_matrix:\n  rows: 3\n  cols: 3\n"
        f"  data: [{camera.fx}, 0, {camera.cx}, 0, {camera.fy}, {camera.cy}, 0, 0, 1]\n"
        "distortion_model: plumb_bob\n"
        "distortion_coefficients:\n  rows: 1\n  cols: 5\n  data: [0, 0, 0, 0, 0]\n"
    )
    return path
