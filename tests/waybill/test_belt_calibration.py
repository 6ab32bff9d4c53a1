"""The belt plane: `depot calibrate waybill`, and poses through a tilted, distorting camera."""

import cv2
import numpy as np
import pytest
import yaml
from transforms3d.euler import euler2mat
from typer.testing import CliRunner

from depot_cli.main import app
from depot_core.calibration import Calibration
from depot_core.errors import CalibrationError
from depot_core.mount import Mount, write_mount
from depot_core.pinhole import Pinhole
from depot_core.transforms import rigid_transform
from depot_core.turned_box import TurnedBox
from real_messages import Messages
from recordings import write_bag
from waybill_sorter.result import Label
from waybill_sorter.sorting.lens import Lens
from waybill_sorter.sorting.plane import BeltPlane, read_plane
from waybill_sorter.sorting.view import View

CAMERA = Pinhole(640, 480, 700.0, 700.0, 322.0, 236.0)
DISTORTION = (-0.25, 0.08, 0.001, -0.001, 0.0)
CALIBRATION = Calibration(CAMERA, distortion=DISTORTION)
POSE = rigid_transform(euler2mat(np.pi + 0.15, 0.1, 1.3), (0.1, 0.0, 0.9))


def picture(x, distortion=DISTORTION):
    """A board of 7x5 inner corners and 4 cm squares, with its middle at that x."""
    fine = CAMERA.resized(1280, 960)
    pixels = np.mgrid[:960, :1280][::-1].reshape(2, -1).T.astype(np.float32)
    rays = cv2.undistortPoints(pixels[:, None], fine.matrix, np.array(distortion)).reshape(-1, 2)
    squares = np.floor((BeltPlane(POSE).hits(rays) - (x, 0)) / 0.04 + (4, 3))
    is_black = ((squares >= 0) & (squares < (8, 6))).all(1) & (squares.sum(1) % 2 == 0)
    image = np.where(is_black, 30, 220).astype(np.uint8).reshape(960, 1280)
    return cv2.GaussianBlur(cv2.resize(image, (640, 480), interpolation=cv2.INTER_AREA), (3, 3), 0)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for at, x in enumerate((0.0, 0.12)):
        cv2.imwrite(str(folder / f"{at}.png"), picture(x))
    camera = {"camera_matrix": CAMERA.matrix.ravel().tolist(), "image_width": 640}
    camera.update(image_height=480, distortion_coefficients=list(DISTORTION))
    (folder / "camera.yaml").write_text(yaml.safe_dump(camera))
    return folder


def calibrate(source, output, *arguments):
    common = ["--board=7x5", "--square=0.04", f"--output={output}", "--camera-frame=optical"]
    command = ["calibrate", "waybill", str(source), *common, *arguments]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    return read_plane(output)


@pytest.mark.parametrize(("source", "arguments"), [("", ()), ("0.png", ("--direction=down",))])
def test_the_board_gives_the_plane_and_the_direction(photos, tmp_path, source, arguments):
    plane = calibrate(photos / source, tmp_path / "belt.yaml", *arguments)
    assert plane.camera_frame == "optical"
    assert plane.camera_pose == pytest.approx(POSE, abs=0.006)


def test_a_bag_gives_the_same(tmp_path):
    messages = Messages("rosbags")
    rows = [("/camera/camera_info", 1.0, messages.camera_info(CAMERA))]
    for seconds, x in ((1.1, 0.0), (2.1, 0.12)):
        image = messages.image(picture(x, (0.0,) * 5), "mono8")
        rows.append(("/camera/image_raw", seconds, image))
    plane = calibrate(write_bag(tmp_path / "board.mcap", rows), tmp_path / "belt.yaml")
    assert plane.camera_pose == pytest.approx(POSE, abs=0.006)


@pytest.mark.parametrize(
    ("source", "argument", "complaint"),
    [
        ("", "--board=8x6", "inner corners"),
        ("0.png", "--replace", "--direction"),
        ("", "--direction=up", "running back"),
        ("", "--square=0.3", "off one plane|squares' size"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(photos, tmp_path, source, argument, complaint):
    with pytest.raises(CalibrationError, match=complaint):
        calibrate(photos / source, tmp_path / "belt.yaml", argument)
    assert not list(tmp_path.iterdir())


def test_a_forklifts_file_is_no_belt_plane(tmp_path):
    write_mount(tmp_path / "truck.yaml", Mount("forks", "tof", POSE))
    with pytest.raises(CalibrationError, match="not over a belt"):
        read_plane(tmp_path / "truck.yaml")


@pytest.mark.parametrize("model", ["plumb_bob", "equidistant"])
def test_the_lens_inverts_itself_to_the_corners(model):
    lens = Lens(Calibration(CAMERA, model, DISTORTION[:4]), 640, 480)
    pixels = np.vstack([np.random.default_rng(0).random((50, 2)), [0, 0], [1, 1]]) * (639, 479)
    assert lens.pixels(lens.rays(pixels)) == pytest.approx(pixels, abs=0.01)


def test_a_labels_pose_honours_tilt_and_distortion():
    rng, plane = np.random.default_rng(1), BeltPlane(POSE)
    view = View((640, 480), CALIBRATION, plane)
    for x, y, angle in rng.uniform((-0.15, -0.15, -3), (0.2, 0.3, 3), (20, 3)):
        corners = plane.in_space(TurnedBox(x, y, 0.076, 0.13, angle).corners[::-1].copy())
        pixels = cv2.projectPoints(corners, np.zeros(3), np.zeros(3), CAMERA.matrix, DISTORTION)[0]
        seen = view.sighting(Label(TurnedBox.from_corners(pixels.reshape(4, 2)), 1.0))
        pose = POSE @ view.motion(seen.point, seen.angle, 0).pose
        assert pose[:3, 3] == pytest.approx((x, y, 0), abs=0.003)
        assert pose[:2, 0] == pytest.approx((np.cos(angle), np.sin(angle)), abs=0.02)
