import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depot_core.calibration import Calibration
from depot_core.depth_input import frame_from_array, frame_from_image
from depot_core.errors import CalibrationError, FrameError
from depot_core.messages import depth_pixels
from depot_core.pinhole import Pinhole
from depot_core.settings import DepthSettings
from depth_samples import CAMERA, enclosed_holes, frame_points, metres, millimetres, seeded
from real_messages import FRAME_ID, STAMP, Messages, with_each_library

CALIBRATION = Calibration(CAMERA)
DEFAULTS = DepthSettings()
LENSES = [
    ("plumb_bob", (-0.25, 0.08, 0.002, -0.001, 0.0)),
    ("plumb_bob", (0.15, 0.0, 0.0, 0.0)),
    ("rational_polynomial", (5.1, 3.3, 0.0001, -0.0001, 0.17, 5.4, 5.0, 0.9)),
    ("equidistant", (0.02, -0.01, 0.0, 0.0)),
    ("equidistant", (0.0, 0.0, 0.0, 0.0)),
]
LAYOUTS = pytest.mark.parametrize(
    ("encoding", "pixels", "padding"),
    [
        ("16UC1", millimetres(), 0),
        ("mono16", millimetres(), 6),
        ("16UC1", millimetres().astype(">u2"), 0),
        ("32FC1", metres(), 0),
        ("32FC1", metres().astype(">f4"), 8),
        ("32FC1", millimetres().astype("f4"), 0),
        ("64FC1", metres().astype("f8"), 0),
    ],
)


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


@with_each_library
@LAYOUTS
def test_every_layout_gives_the_same_frame(messages, encoding, pixels, padding):
    frame = frame_from_image(messages.image(pixels, encoding, padding), CALIBRATION, DEFAULTS)
    np.testing.assert_array_equal(frame.depth, metres())
    assert frame.depth.dtype == np.float32
    assert (frame.camera, frame.stamp, frame.frame_id) == (CAMERA, STAMP, FRAME_ID)


@LAYOUTS
def test_decoding_agrees_with_cv_bridge(encoding, pixels, padding):
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        pytest.skip("cv_bridge breaks on NumPy 2")
    cv_bridge = pytest.importorskip("cv_bridge", reason="cv_bridge comes only with a ROS install")
    message = Messages("rclpy").image(pixels, encoding, padding)
    np.testing.assert_array_equal(
        depth_pixels(message), cv_bridge.CvBridge().imgmsg_to_cv2(message)
    )


@with_each_library
def test_big_endian_03_e8_is_a_metre_even_on_unaligned_rows(messages):
    pixels = np.frombuffer(b"\x03\xe8" * 88 * 72, ">u2").reshape(72, 88)
    frame = frame_from_image(messages.image(pixels, "16UC1", padding=3), CALIBRATION, DEFAULTS)
    np.testing.assert_allclose(frame.depth, 1.0)


@pytest.mark.parametrize(
    ("pixels", "mark"),
    [(millimetres(), 65535), (millimetres().astype("f4"), 65535), (millimetres().astype("i2"), -1)]
    + [(metres(), mark) for mark in (np.nan, np.inf, -np.inf, -1.0, 65535, 65.535, 1000.0)],
)
def test_marks_for_no_return_become_zero_even_if_they_fill_most_of_the_image(pixels, mark):
    marked, expected = pixels.copy(), metres()
    marked[:60], expected[:60] = mark, 0
    given_bytes = marked.tobytes()
    np.testing.assert_array_equal(frame_from_array(marked, CALIBRATION, DEFAULTS).depth, expected)
    assert marked.tobytes() == given_bytes


def test_a_chosen_unit_applies_and_saturation_stays_no_return():
    pixels = np.full((72, 88), 8000, np.uint16)
    pixels[0, 0] = 65535
    depth = frame_from_array(pixels, CALIBRATION, DepthSettings(depth_unit=0.00025)).depth
    assert depth[0, :2].tolist() == pytest.approx([0, 2])


@with_each_library
@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("step", 100, "row step"),
        ("height", 73, "needs 12848"),
        ("width", 0, "empty"),
        ("height", 400_000, "limit"),
        ("encoding", "rgb8", "'rgb8', which is not depth"),
        ("encoding", "mono8", "not depth"),
    ],
)
def test_a_faulty_image_is_refused_by_name(messages, field, value, cause):
    message = messages.image(millimetres(), "16UC1")
    setattr(message, field, value)
    with pytest.raises(FrameError, match=cause):
        frame_from_image(message, CALIBRATION, DEFAULTS)


@with_each_library
@pytest.mark.parametrize(
    ("header", "description"),
    [(b"", "16UC1; png compressed"), (bytes(12), "16UC1; compressedDepth png")],
)
def test_compressed_16_bit_depth(messages, header, description):
    message = messages.compressed(header + png(millimetres()), description)
    np.testing.assert_array_equal(frame_from_image(message, CALIBRATION, DEFAULTS).depth, metres())


@with_each_library
def test_compressed_float_depth(messages):
    scale, shift = 10100.0, -1009.0  # compressed_depth_image_transport's defaults.
    inverse = np.where(metres() > 0, scale / np.maximum(metres(), 1) + shift, 0).astype(np.uint16)
    content = struct.pack("<iff", 0, scale, shift) + png(inverse)
    message = messages.compressed(content, "32FC1; compressedDepth")
    frame = frame_from_image(message, CALIBRATION, DEFAULTS)
    np.testing.assert_allclose(frame.depth, metres(), atol=0.001)


@with_each_library
@pytest.mark.parametrize(
    ("content", "description", "cause"),
    [
        (bytes(40), "16UC1; compressedDepth rvl", "must be a PNG"),
        (b"\xff\xd8\xff", "bgr8; jpeg compressed bgr8", "must be a PNG"),
        (b"", "16UC1; compressedDepth", "not a PNG"),
        (png(millimetres())[:200], "png", "corrupt"),
        (png(np.ones((72, 88), np.uint8)), "png", "8-bit"),
        (png(millimetres())[:16] + struct.pack(">II", 30000, 30000), "png", "limit"),
    ],
    ids=["rvl", "jpeg", "empty", "cut", "8-bit", "huge"],
)
def test_faulty_compressed_depth_is_refused_by_name(messages, content, description, cause):
    with pytest.raises(FrameError, match=cause):
        frame_from_image(messages.compressed(content, description), CALIBRATION, DEFAULTS)


def test_an_image_without_calibration_is_refused():
    with pytest.raises(CalibrationError, match="needs the camera's calibration"):
        frame_from_array(millimetres(), None, DEFAULTS)


def project_through(model, coefficients, points):
    matrix = np.array([[CAMERA.fx, 0, CAMERA.cx], [0, CAMERA.fy, CAMERA.cy], [0, 0, 1]])
    project = (cv2.fisheye if model == "equidistant" else cv2).projectPoints
    still = np.zeros(3)
    pixels = project(points[None].astype(float), still, still, matrix, np.array(coefficients))[0]
    return pixels.reshape(-1, 2)


def assert_points_are_original(model, coefficients):
    frame = frame_from_array(millimetres(), Calibration(CAMERA, model, coefficients), DEFAULTS)
    has_return = frame.depth > 0
    pixels = frame.source_pixels[has_return]
    seen_at = project_through(model, coefficients, frame_points(frame))
    np.testing.assert_allclose(seen_at, pixels, atol=0.02)
    columns, rows = pixels.astype(int).T
    np.testing.assert_array_equal(frame.depth[has_return], metres()[rows, columns])
    return frame


@pytest.mark.parametrize(("model", "coefficients"), LENSES)
def test_a_distorted_image_keeps_its_points_and_its_holes(model, coefficients):
    frame = assert_points_are_original(model, coefficients)
    empty = frame.depth == 0
    np.testing.assert_allclose(frame.rays[empty], frame.camera.ray_grid()[empty], atol=1e-6)
    assert np.isfinite(frame.source_pixels).all()
    assert enclosed_holes(frame.depth) == [pytest.approx(200, rel=0.12)]
    kept = np.unique(frame.source_pixels[~empty], axis=0)
    assert len(kept) > 0.9 * np.count_nonzero(metres())


@seeded
@given(st.floats(-0.2, 0.3), st.floats(0.01, 0.1), st.floats(-0.005, 0.005))
def test_any_mild_lens_keeps_its_points(k1, k2, tangential):
    assert_points_are_original("plumb_bob", (k1, k2, tangential, -tangential))


def test_a_polynomial_that_folds_back_paints_no_ghosts():
    frame = frame_from_array(millimetres(), Calibration(CAMERA, distortion=(-0.6,)), DEFAULTS)
    fold_radius = (1 / (3 * 0.6)) ** 0.5
    assert np.linalg.norm(frame.camera.ray_grid()[frame.depth > 0], axis=-1).max() < fold_radius


@pytest.mark.parametrize("distortion", [(), (-0.25, 0.08)])
def test_range_along_rays_becomes_z(distortion):
    sphere = np.full((72, 88), 2.0, np.float32)
    calibration = Calibration(CAMERA, distortion=distortion)
    frame = frame_from_array(sphere, calibration, DepthSettings(depth_is_range=True))
    np.testing.assert_allclose(np.linalg.norm(frame_points(frame), axis=1), 2.0, atol=1e-5)


def test_a_rectified_image_takes_the_projection_matrix():
    rectified = Pinhole(88, 72, 70.0, 70.0, 43.0, 35.0)
    calibration = Calibration(CAMERA, distortion=(-0.25,), rectified_camera=rectified)
    frame = frame_from_array(millimetres(), calibration, DepthSettings(depth_is_rectified=True))
    assert (frame.camera, frame.rays) == (rectified, None)
