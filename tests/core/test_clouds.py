import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from depot_core.calibration import Calibration
from depot_core.depth_input import frame_from_cloud, frame_from_points
from depot_core.errors import FrameError
from depot_core.pinhole import Pinhole
from depot_core.settings import DepthSettings
from depth_samples import (
    CAMERA,
    barrel_rays,
    enclosed_holes,
    frame_points,
    metres,
    points_on,
    seeded,
)
from real_messages import FRAME_ID, STAMP, with_each_library

DEFAULTS = DepthSettings()
POINTS = points_on(CAMERA.ray_grid(), metres())
BARREL_POINTS = points_on(barrel_rays(), metres())
XYZ = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4")])


def shuffled_returns(points):
    return np.random.default_rng(2).permutation(points[points[..., 2] > 0])


def as_records(points, dtype=XYZ):
    records = np.ones(points.shape[:2], dtype)
    for axis, name in enumerate("xyz"):
        records[name] = points[..., axis]
    return records


def assert_is_the_image(frame, camera=CAMERA):
    np.testing.assert_allclose(frame.depth, metres(camera), atol=1e-6)
    found, expected = dataclasses.astuple(frame.camera), dataclasses.astuple(camera)
    np.testing.assert_allclose(found, expected, atol=0.02)


def assert_holds_only(frame, points):
    held = frame_points(frame)[::20]
    assert np.abs(held[:, None] - points.reshape(-1, 3)).max(axis=-1).min(axis=1).max() < 1e-5


@with_each_library
@pytest.mark.parametrize("organized", [True, False])
@pytest.mark.parametrize(
    ("dtype", "padding"),
    [
        (XYZ, 0),
        (XYZ.newbyteorder(">"), 8),
        (np.dtype([("ring", "u1"), ("z", "f8"), ("x", "f8"), ("rgb", "u4"), ("y", "f8")]), 0),
    ],
)
def test_any_layout_of_a_message_gives_the_image(messages, organized, dtype, padding):
    points = POINTS if organized else shuffled_returns(POINTS)[None]
    frame = frame_from_cloud(messages.cloud(as_records(points, dtype), padding), DEFAULTS)
    assert_is_the_image(frame)
    assert (frame.rays, frame.stamp, frame.frame_id) == (None, STAMP, FRAME_ID)


@with_each_library
@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("row_step", 12, "row step"),
        ("point_step", 8, "'z' ends past point_step"),
        ("height", 73, "the data has"),
        ("height", 100_000, "limit"),
        ("fields", [], "no field 'x'"),
    ],
)
def test_a_faulty_message_is_refused_by_name(messages, field, value, cause):
    message = messages.cloud(as_records(POINTS))
    setattr(message, field, value)
    with pytest.raises(FrameError, match=cause):
        frame_from_cloud(message, DEFAULTS)


@with_each_library
@pytest.mark.parametrize("points", [np.empty((1, 0, 3)), POINTS * np.nan, POINTS * 0])
def test_a_cloud_with_no_returns_is_an_empty_frame(messages, points):
    depth = frame_from_cloud(messages.cloud(as_records(points)), DEFAULTS).depth
    assert depth.size > 0
    assert not depth.any()


@seeded
@given(
    size=st.tuples(st.integers(100, 240), st.floats(0.6, 0.9)),
    focal=st.tuples(st.floats(0.5, 1.2), st.floats(0.97, 1.03)),
    centre=st.tuples(st.floats(0.47, 0.53), st.floats(0.47, 0.53)),
)
def test_a_shuffled_pinhole_cloud_recovers_its_lattice(size, focal, centre):
    width, height, fx = size[0], int(size[0] * size[1]), size[0] * focal[0]
    camera = Pinhole(width, height, fx, fx * focal[1], width * centre[0], height * centre[1])
    points = shuffled_returns(points_on(camera.ray_grid(), metres(camera)))
    frame = frame_from_points(points, DEFAULTS)
    assert_is_the_image(frame, camera)
    assert frame.rays is None


@pytest.mark.parametrize("points", [POINTS, shuffled_returns(POINTS)])
@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_whole_millimetres_give_the_image(points, dtype):
    assert_is_the_image(frame_from_points(np.rint(points * 1000).astype(dtype), DEFAULTS))


@pytest.mark.parametrize("points", [POINTS, shuffled_returns(POINTS)])
@pytest.mark.parametrize("cloud_axes", ["auto", "x-forward"])
def test_x_forward_axes_give_the_image_and_the_way_back(points, cloud_axes):
    turned = np.stack([points[..., 2], -points[..., 0], -points[..., 1]], axis=-1)
    frame = frame_from_points(turned, DepthSettings(cloud_axes=cloud_axes))
    assert_is_the_image(frame)
    np.testing.assert_allclose(points @ frame.optical_to_source.T, turned)


@pytest.mark.parametrize(
    ("points", "cloud_axes"), [(POINTS * (1, -1, -1), "auto"), (POINTS, "x-forward")]
)
def test_a_cloud_that_is_not_ahead_is_refused(points, cloud_axes):
    with pytest.raises(FrameError, match="camera's own frame"):
        frame_from_points(points, DepthSettings(cloud_axes=cloud_axes))


def test_near_returns_on_the_lattice_stay_and_junk_goes():
    depth = metres()
    depth[-5:] = 0.12
    junk = np.random.default_rng(3).uniform(0.01, 0.1, (50, 3)).astype(np.float32)
    points = np.vstack([shuffled_returns(points_on(CAMERA.ray_grid(), depth)), junk])
    np.testing.assert_array_equal(frame_from_points(points, DEFAULTS).depth, depth)


@pytest.mark.parametrize("window", [np.s_[42:50, 30:60], np.s_[42:50, :], np.s_[5:25, 60:85]])
def test_a_lone_object_gets_a_view_around_it(window):
    frame = frame_from_points(shuffled_returns(POINTS[window]), DEFAULTS)
    rows, columns = np.nonzero(frame.depth)
    np.testing.assert_array_equal(frame.depth[rows, columns], metres()[window].ravel())
    camera = frame.camera
    assert min(rows.min(), columns.min()) >= 4
    assert min(camera.height - rows.max(), camera.width - columns.max()) > 4
    assert camera.width / camera.fx >= 2 * math.tan(math.radians(20))
    assert 0.5 < camera.width / camera.height < 2


@pytest.mark.parametrize(
    ("camera", "is_used"), [(CAMERA, True), (Pinhole(88, 72, 71.0, 71.0, 44.0, 36.0), False)]
)
def test_a_calibration_sets_the_view_only_if_it_made_the_cloud(camera, is_used):
    points = shuffled_returns(POINTS[42:50, 30:60])
    frame = frame_from_points(points, DEFAULTS, Calibration(camera))
    assert (frame.camera == camera) == is_used
    assert frame.camera.fx == pytest.approx(CAMERA.fx)


@pytest.mark.parametrize("frames_merged", [1, 2, 3])
def test_a_distorted_cloud_gets_its_own_pitch_and_no_false_holes(frames_merged):
    merged = [(BARREL_POINTS * (1 + 0.003 * n)).round(3) for n in range(frames_merged)]
    stray = np.float32([[9.0, 0.0, 3.0]])
    points = np.vstack([shuffled_returns(np.vstack(merged)), stray])
    frame = frame_from_points(points, DEFAULTS)
    assert CAMERA.width <= frame.camera.width <= 1.15 * CAMERA.width
    assert enclosed_holes(frame.depth) == [
        pytest.approx(200 * (frame.camera.fx / 80) ** 2, rel=0.1)
    ]
    assert_holds_only(frame, points)


def test_one_missing_return_stays_a_hole():
    points = BARREL_POINTS.copy()
    points[10, 70] = 0
    assert len(enclosed_holes(frame_from_points(shuffled_returns(points), DEFAULTS).depth)) == 2


@pytest.mark.parametrize(
    "points",
    [BARREL_POINTS, POINTS[::-1, ::-1], BARREL_POINTS.swapaxes(0, 1)],
    ids=["distorted", "stored backwards", "stored by column"],
)
def test_an_organized_cloud_remembers_its_source_pixels(points):
    frame = frame_from_points(points, DEFAULTS)
    columns, rows = frame.source_pixels[frame.depth > 0].astype(int).T
    np.testing.assert_allclose(frame_points(frame), points[rows, columns], atol=1e-5)
    assert np.isfinite(frame.source_pixels).all()
    assert np.isfinite(frame.rays).all()
    assert len(enclosed_holes(frame.depth)) == 1
    assert np.count_nonzero(frame.depth) > 0.95 * np.count_nonzero(points[..., 2])


def test_rows_and_columns_that_mean_nothing_are_ignored():
    points = np.random.default_rng(4).permutation(POINTS.reshape(-1, 3)).reshape(POINTS.shape)
    assert_is_the_image(frame_from_points(points, DEFAULTS))


@seeded
@given(
    arrays(
        np.float32,
        st.tuples(st.integers(1, 12), st.integers(0, 40), st.just(3)),
        elements=st.floats(0, 4, width=32) | st.floats(width=32),
    )
)
def test_any_points_give_a_finite_frame_or_a_named_error(points):
    try:
        frame = frame_from_points(points, DEFAULTS)
    except FrameError:
        return
    assert frame.depth.shape == (frame.camera.height, frame.camera.width)
    assert np.isfinite(frame.depth).all()
    assert np.isfinite(frame_points(frame)).all()
