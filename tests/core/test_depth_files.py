import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypcd4 import Encoding, PointCloud

from depot_core.calibration import Calibration
from depot_core.depth_input import frame_from_file
from depot_core.errors import DepotError, FrameError
from depot_core.files import write_atomically, write_image
from depot_core.settings import DepthSettings
from depth_samples import CAMERA, metres, millimetres, points_on, seeded

POINTS = points_on(CAMERA.ray_grid(), metres())


def read(path):
    return frame_from_file(path, Calibration(CAMERA), DepthSettings())


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def pcd(encoding):
    stream = io.BytesIO()
    PointCloud.from_xyz_points(POINTS.reshape(-1, 3)).save(stream, encoding)
    return stream.getvalue()


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


GOOD_FILES = {
    "depth.PNG": png(millimetres()),
    "millimetres.npy": npy(millimetres()),
    "metres.npy": npy(np.asfortranarray(metres().astype(">f8"))),
    "channel.npy": npy(metres()[..., None]),
    "organized.npy": npy(POINTS),
    "list.npy": npy(POINTS.reshape(-1, 3)),
    "ascii.pcd": pcd(Encoding.ASCII),
    "loose.pcd": pcd(Encoding.ASCII).replace(b"\n", b" \r\n"),
    "binary.pcd": pcd(Encoding.BINARY),
    "compressed.pcd": pcd(Encoding.BINARY_COMPRESSED),
}
BAD_FILES = {
    "empty.png": (b"", "0 bytes"),
    "text.png": (b"not a picture at all, but long enough", "not a PNG"),
    "grey.png": (png(np.ones((72, 88), np.uint8)), "8-bit picture"),
    "colour.png": (png(np.ones((72, 88, 3), np.uint16)), "colour picture"),
    "colour.npy": (npy(np.ones((72, 88, 3), np.uint8)), "8-bit picture"),
    "objects.npy": (npy(np.array([{}])), "no plain array"),
    "batch.npy": (npy(np.ones((2, 72, 88))), "one channel"),
    "cut.npy": (npy(metres())[:500], "corrupt"),
    "cut.pcd": (pcd(Encoding.BINARY)[:-120], "declares 6336 points but holds 6326"),
    "huge.pcd": (pcd(Encoding.BINARY).replace(b"POINTS 6336", b"POINTS 99999999"), "limit"),
    "fields.pcd": (pcd(Encoding.BINARY).replace(b"x y z", b"u v w"), "needs the fields"),
    "photo.jpg": (b"\xff\xd8", "ends in .png, .npy, .pcd"),
}


@pytest.mark.parametrize("name", GOOD_FILES)
def test_every_format_gives_the_same_depth(tmp_path, name):
    (tmp_path / name).write_bytes(GOOD_FILES[name])
    np.testing.assert_allclose(read(tmp_path / name).depth, metres(), atol=1e-6)


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name):
    content, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FrameError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FrameError, match=r"gone\.png: .*No such file"):
        read(tmp_path / "gone.png")


@pytest.mark.parametrize("name", ["depth.PNG", "metres.npy", "binary.pcd", "compressed.pcd"])
@seeded
@given(place=st.integers(0, 250), damage=st.binary(min_size=1, max_size=3))
def test_a_damaged_header_gives_a_frame_or_a_named_error(tmp_path_factory, name, place, damage):
    content = bytearray(GOOD_FILES[name])
    content[place : place + len(damage)] = damage
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    try:
        depth = read(path).depth
    except DepotError:
        return
    assert np.isfinite(depth).all()


def test_a_written_image_reads_back_from_a_new_folder(tmp_path):
    write_image(tmp_path / "new" / "depth.png", millimetres())
    np.testing.assert_array_equal(read(tmp_path / "new" / "depth.png").depth, metres())


def test_a_failed_write_is_named_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(DepotError, match=r"cannot write .*taken"):
        write_atomically(tmp_path / "taken", b"data")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
