import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole
from depot_core.upright import turned_upright

CAMERA = Pinhole(7, 5, 10, 12, 2.5, 1.0)


def points_of(frame):
    rays = frame.camera.ray_grid() if frame.rays is None else frame.rays
    return np.dstack([rays, np.ones_like(frame.depth)]) * frame.depth[..., None]


@settings(derandomize=True, deadline=None)
@given(degrees=st.floats(46, 314), exact_rays=st.booleans())
def test_a_turned_frame_holds_the_same_points(degrees, exact_rays):
    depth = np.random.default_rng(0).uniform(1, 3, (5, 7)).astype(np.float32)
    up = np.array([math.sin(math.radians(degrees)), -math.cos(math.radians(degrees)), 0])
    rays = (CAMERA.ray_grid() + 0.01).astype(np.float32) if exact_rays else None
    frame = DepthFrame(depth, CAMERA, rays, up=up)
    upright, turn = turned_upright(frame)
    assert upright.up[1] < -0.7
    columns, rows = np.moveaxis(upright.source_pixels.astype(int), -1, 0)
    np.testing.assert_allclose(
        points_of(upright) @ turn, points_of(frame)[rows, columns], atol=1e-6
    )
