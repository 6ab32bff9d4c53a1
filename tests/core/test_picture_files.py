import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from depot_core.calibration import Calibration
from depot_core.errors import CalibrationError, FrameError
from depot_core.picture_files import frame_from_picture, frames_from_video
from depot_core.pinhole import Pinhole

_PATCHES = np.array([[(30, 60, 200), (40, 190, 50)], [(210, 80, 20), (128, 128, 128)]], np.uint8)
BGR = _PATCHES.repeat(16, 0).repeat(32, 1)
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)
SUFFIXES = [".jpg", ".png", ".bmp", ".tiff", ".webp"]


def saved(path, pixels):
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())
    return path


def assert_reads_as(path, expected):
    pixels = frame_from_picture(path).pixels
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    np.testing.assert_allclose(pixels[8::16, 8::16].astype(int), expected[8::16, 8::16], atol=3)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_the_same_pixels_and_grey_is_one_channel(tmp_path, suffix):
    path = tmp_path / f"面单 1{suffix.upper()}"
    assert_reads_as(saved(path, BGR), BGR)
    assert_reads_as(saved(path, GREY), GREY)
    assert_reads_as(saved(path, np.dstack([GREY] * 3)), GREY)


def test_the_content_names_the_format(tmp_path):
    assert_reads_as(saved(tmp_path / "a.png", BGR).rename(tmp_path / "a.jpg"), BGR)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp"])
@pytest.mark.parametrize(("orientation", "quarters"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_a_phone_photo_is_turned_as_a_viewer_turns_it(tmp_path, suffix, orientation, quarters):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(BGR[..., ::-1], quarters)).save(path, exif=exif, lossless=True)
    assert_reads_as(path, BGR)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_16_bits_are_scaled_by_what_the_sensor_fills(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    for factor in (4, 16, 257):
        assert_reads_as(saved(path, GREY.astype(np.uint16) * factor), GREY)
    assert_reads_as(saved(path, BGR.astype(np.uint16) * 257), BGR)


def test_what_is_transparent_is_paper(tmp_path):
    ink = np.zeros((*GREY.shape, 4), np.uint8)
    ink[..., 3] = 255 - GREY
    assert_reads_as(saved(tmp_path / "ink.png", ink), GREY)
    assert_reads_as(saved(tmp_path / "padded.png", np.dstack([BGR, 0 * GREY])), BGR)


@pytest.mark.parametrize(("mode", "suffix"), [("P", ".png"), ("CMYK", ".jpg"), ("CMYK", ".tiff")])
def test_palettes_and_printers_colours(tmp_path, mode, suffix):
    picture = Image.fromarray(BGR[..., ::-1]).convert(mode, palette=Image.Palette.ADAPTIVE)
    picture.save(tmp_path / f"a{suffix}")
    assert_reads_as(tmp_path / f"a{suffix}", BGR)


def png_that_claims(path, width, height):
    content = bytearray(cv2.imencode(".png", GREY)[1].tobytes())
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("size", [(9248, 6936), (12000, 9000), (60000, 60000), (16385, 2)])
def test_too_large_a_picture_is_refused_by_its_header(tmp_path, size):
    with pytest.raises(FrameError, match=r"a\.png: .*the limit is 51,000,000 pixels"):
        frame_from_picture(png_that_claims(tmp_path / "a.png", *size))


def test_a_50_megapixel_photo_is_read(tmp_path):
    path = saved(tmp_path / "a.jpg", np.zeros((6144, 8192), np.uint8))
    assert frame_from_picture(path).pixels.shape == (6144, 8192)


def test_each_bad_file_names_itself_and_the_cause(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "words.jpg").write_text("not a picture")
    saved(tmp_path / "floats.tiff", GREY.astype(np.float32))
    causes = {
        "empty.jpg": "0 bytes",
        "words.jpg": "expected a JPEG",
        "floats.tiff": "8 or 16 bits",
        "absent.jpg": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(FrameError, match=f"{name}: .*{cause}"):
            frame_from_picture(tmp_path / name)


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SUFFIXES), st.floats(0, 0.9))
def test_a_picture_that_was_cut_short_is_refused(tmp_path_factory, suffix, share):
    noise = np.random.default_rng(0).integers(256, size=BGR.shape, dtype=np.uint8)
    path = saved(tmp_path_factory.getbasetemp() / f"cut{suffix}", noise)
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(FrameError):
        frame_from_picture(path)


def test_a_calibration_must_suit_the_picture(tmp_path):
    path = saved(tmp_path / "a.png", BGR)
    halved = Calibration(Pinhole(32, 16, 30, 30, 15.5, 7.5))
    assert frame_from_picture(path, halved).calibration == halved
    with pytest.raises(CalibrationError, match=r"a\.png: .*another shape"):
        frame_from_picture(path, Calibration(Pinhole(32, 32, 30, 30, 15.5, 15.5)))


def video(path, codec, count=40):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), 20, (128, 96))
    noise = np.random.default_rng(0).integers(20, size=(count, 96, 128, 3), dtype=np.uint8)
    for number, pixels in enumerate(noise):
        writer.write(pixels + 5 * number)
    writer.release()
    return path


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "mp4v"), ("avi", "MJPG"), ("mkv", "FFV1")])
def test_a_video_gives_its_frames_in_order_whatever_its_name(tmp_path, suffix, codec):
    name = os.fsdecode("传送带 %03d.".encode("gbk")) + suffix
    frames = list(frames_from_video(video(tmp_path / f"a.{suffix}", codec).rename(tmp_path / name)))
    np.testing.assert_allclose([frame.stamp for frame in frames], np.arange(40) / 20)
    np.testing.assert_allclose([f.pixels.mean() for f in frames], 5 * np.arange(40) + 9.5, atol=4)


def test_a_video_that_was_cut_short_gives_what_it_has_and_then_says_so(tmp_path):
    path, frames = video(tmp_path / "a.avi", "MJPG"), []
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(FrameError, match=r"a\.avi: .*cut short after"):
        frames.extend(frames_from_video(path))
    assert 10 < len(frames) < 30
    path.write_text("not a video")
    with pytest.raises(FrameError, match=r"a\.avi: the video is corrupt"):
        next(frames_from_video(path))
