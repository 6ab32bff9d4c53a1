import struct

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_core.colour import colour_pixels
from depot_core.errors import FrameError
from real_messages import Messages, with_each_library

# Four flat patches, so that a mosaic and halved chroma lose nothing away from their borders.
_PATCHES = np.array([[(30, 60, 200), (40, 190, 50)], [(210, 80, 20), (128, 128, 128)]], np.uint8)
BGR = _PATCHES.repeat(16, 0).repeat(24, 1)
INSIDE = np.ix_([*range(4, 12), *range(20, 28)], [*range(4, 20), *range(28, 44)])
GREY = np.arange(32 * 48).reshape(32, 48).astype(np.uint8)


def ordered(letters):
    planes = dict(zip("bgr", np.moveaxis(BGR, -1, 0)), a=np.full_like(GREY, 77))
    return np.dstack([planes[letter] for letter in letters])


def mosaic(letters):
    pixels = np.empty_like(GREY)
    for (row, column), letter in zip(np.ndindex(2, 2), letters):
        pixels[row::2, column::2] = BGR[row::2, column::2, "bgr".index(letter)]
    return pixels


def yuv422(luma_first):
    """By the formulas of BT.601."""
    b, g, r = np.moveaxis(BGR / 255, -1, 0)
    luma = 16 + 65.481 * r + 128.553 * g + 24.966 * b
    chroma = 128 - 37.797 * r - 74.203 * g + 112 * b
    chroma[:, 1::2] = (128 + 112 * r - 93.786 * g - 18.214 * b)[:, 1::2]
    return np.dstack([luma, chroma] if luma_first else [chroma, luma]).round().astype(np.uint8)


EIGHT_BIT = {
    **{f"{letters}8": ordered(letters) for letters in ("rgb", "bgr", "rgba", "bgra")},
    **{f"bayer_{letters}8": mosaic(letters) for letters in ("rggb", "bggr", "gbrg", "grbg")},
}
COLOURED = {
    **EIGHT_BIT,
    **{name[:-1] + "16": pixels.astype("<u2") * 257 for name, pixels in EIGHT_BIT.items()},
    **dict.fromkeys(("yuv422", "uyvy"), yuv422(luma_first=False)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), yuv422(luma_first=True)),
}


def encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def assert_reads_as_the_patches(message, tolerance):
    pixels = colour_pixels(message)
    assert (pixels.shape, pixels.dtype) == (BGR.shape, np.uint8)
    np.testing.assert_allclose(pixels[INSIDE].astype(int), BGR[INSIDE], atol=tolerance)


@with_each_library
@pytest.mark.parametrize("encoding", COLOURED)
def test_every_encoding_gives_the_same_reading_with_or_without_padding(messages, encoding):
    for padding in (0, 5):
        message = messages.image(COLOURED[encoding], encoding, padding)
        assert_reads_as_the_patches(message, 2 if "yv" in encoding or "yuv" in encoding else 0)


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [("mono8", GREY), ("8UC1", GREY), ("mono16", (GREY.astype("u2") * 256 + 128).astype(">u2"))],
)
def test_grey_stays_one_channel(encoding, pixels):
    found = colour_pixels(Messages("rosbags").image(pixels, encoding, padding=3))
    np.testing.assert_array_equal(found, GREY)


@pytest.mark.parametrize("encoding", ["rgb8", "bgra8", "bayer_grbg8", "yuv422"])
def test_the_big_endian_flag_does_not_touch_8_bit_images(encoding):
    message = Messages("rosbags").image(COLOURED[encoding], encoding)
    message.is_bigendian = 1
    assert_reads_as_the_patches(message, 2)


@with_each_library
@pytest.mark.parametrize(("encoding", "pixels"), [("mono8", GREY), ("bgr8", BGR)])
def test_pixels_that_need_no_conversion_are_not_copied(messages, encoding, pixels):
    message = messages.image(pixels, encoding)
    assert np.shares_memory(colour_pixels(message), np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_sensor_that_fills_only_some_of_the_16_bits_is_not_dark(bits):
    dim = GREY // 2
    values = np.rint(dim / 255 * (2**bits - 1)).astype("<u2")
    np.testing.assert_array_equal(colour_pixels(Messages("rosbags").image(values, "mono16")), dim)


def test_grey_that_is_sent_as_colour_is_one_channel_unless_a_pixel_has_colour():
    pixels = np.dstack([GREY] * 3)
    np.testing.assert_array_equal(colour_pixels(Messages("rosbags").image(pixels, "rgb8")), GREY)
    pixels[5, 7, 2] += 1
    np.testing.assert_array_equal(colour_pixels(Messages("rosbags").image(pixels, "bgr8")), pixels)


@with_each_library
@pytest.mark.parametrize(
    ("description", "content"),
    [
        ("jpeg", encoded(".jpg", BGR)),
        ("rgb8; jpeg compressed bgr8", encoded(".jpg", BGR) + bytes(100)),
        ("rgb8; jpeg compressed rgb8", encoded(".jpg", ordered("rgb"))),
        ("bgra8; png compressed bgra8", encoded(".png", ordered("bgra"))),
        ("bgr16; png compressed bgr16", encoded(".png", COLOURED["bgr16"])),
        ("bayer_gbrg8; png compressed ", encoded(".png", mosaic("gbrg"))),
        ("", encoded(".png", BGR)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compressed_images_give_the_same_reading(messages, description, content):
    assert_reads_as_the_patches(messages.compressed(content, description), 6)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("step", 143, "row step is 143 bytes, but a row of 48 needs 144"),
        ("height", 33, "data has 4608 bytes, but 48x33 needs 4752"),
        ("width", 0, "empty"),
        ("encoding", "8UC3", "'8UC3', which names no colours"),
        ("encoding", "32FC1", "'32FC1', which names no colours"),
    ],
)
def test_a_bad_image_is_a_named_error(field, value, cause):
    message = Messages("rosbags").image(BGR, "bgr8")
    setattr(message, field, value)
    with pytest.raises(FrameError, match=cause):
        colour_pixels(message)


def test_half_a_pair_of_yuv_pixels_is_refused():
    with pytest.raises(FrameError, match="even width"):
        colour_pixels(Messages("rosbags").image(COLOURED["yuyv"][:, :47].copy(), "yuyv"))


def test_a_jpeg_that_claims_a_huge_size_is_refused_before_decoding():
    content = encoded(".jpg", BGR).replace(struct.pack(">BHH", 8, 32, 48), b"\x08" + b"\x7f" * 4)
    with pytest.raises(FrameError, match="the limit is"):
        colour_pixels(Messages("rosbags").compressed(content, "jpeg"))


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from([".jpg", ".png"]), st.floats(0, 0.95))
def test_a_compressed_image_that_was_cut_short_is_refused(suffix, share):
    content = encoded(suffix, BGR)
    message = Messages("rosbags").compressed(content[: int(share * len(content))], suffix[1:])
    with pytest.raises(FrameError):
        colour_pixels(message)


@pytest.mark.parametrize("encoding", [*EIGHT_BIT, "rgb16", "yuv422", "yuv422_yuy2", "mono8"])
def test_decoding_agrees_with_cv_bridge(encoding):
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        pytest.skip("cv_bridge breaks on NumPy 2")
    cv_bridge = pytest.importorskip("cv_bridge", reason="cv_bridge comes only with a ROS install")
    like = COLOURED.get(encoding, GREY)
    noise = np.random.default_rng(0).integers(np.iinfo(like.dtype).max, size=like.shape)
    message = Messages("rclpy").image(noise.astype(like.dtype), encoding)
    theirs = cv_bridge.CvBridge().imgmsg_to_cv2(message, "mono8" if like is GREY else "bgr8")
    np.testing.assert_array_equal(colour_pixels(message), theirs)
