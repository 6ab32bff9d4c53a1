import numpy as np
import pytest

from depot_core.calibration import Calibration
from depot_core.errors import CalibrationError
from depot_core.pinhole import Pinhole
from depth_samples import CAMERA, write_calibration
from real_messages import with_each_library

VGA = Pinhole(640, 480, 500.0, 500.0, 319.5, 239.5)


@with_each_library
def test_equal_messages_give_one_calibration(messages):
    infos = [messages.camera_info(VGA, d=(k1, 0, 0, 0, 0)) for k1 in (0.1, 0.1, 0.2)]
    assert len({Calibration.from_camera_info(info) for info in infos}) == 2


@with_each_library
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, VGA),
        ({}, Pinhole(320, 240, 250.0, 250.0, 159.5, 119.5)),
        ({"binning": (2, 1)}, Pinhole(320, 480, 250.0, 500.0, 159.5, 239.5)),
        ({"roi": (100, 40, 300, 100)}, Pinhole(300, 100, 500.0, 500.0, 219.5, 199.5)),
        (
            {"roi": (100, 40, 301, 100), "binning": (2, 2)},
            Pinhole(150, 50, 250.0, 250.0, 109.5, 99.5),
        ),
    ],
)
def test_scaling_binning_and_cropping(messages, options, expected):
    calibration = Calibration.from_camera_info(messages.camera_info(VGA, **options))
    assert calibration.camera_for(expected.width, expected.height) == expected


def test_an_image_of_another_shape_is_refused():
    with pytest.raises(CalibrationError, match=r"for 640x480 images.*640x360"):
        Calibration(VGA).camera_for(640, 360)


def test_a_crop_written_into_the_matrix_is_accepted():
    assert Calibration(VGA.cropped(300, 0, 340, 480)).camera_for(340, 480).cx == 19.5


@with_each_library
@pytest.mark.parametrize(
    ("camera", "options", "cause"),
    [
        (Pinhole(0, 0, 0, 0, 0, 0), {}, "not calibrated"),
        (Pinhole(640, 480, 0, 0, 0, 0), {}, "not calibrated"),
        (Pinhole(640, 480, np.nan, 500, 320, 240), {}, "not calibrated"),
        (Pinhole(640, 480, 500, 500, 0.5, 0.5), {}, "not fractions"),
        (Pinhole(640, 480, 3.6, 3.6, 320, 240), {}, "focal length must be in pixels"),
        (Pinhole(320, 240, 500, 500, 320, 240), {}, "another size"),
        (Pinhole(640, 480, 250, 250, 160, 120), {}, "another size"),
        (VGA, {"roi": (600, 0, 100, 100)}, "reaches outside"),
        (VGA, {"d": (0.1,), "model": "double_sphere"}, "unknown distortion model"),
        (VGA, {"d": (np.nan,)}, "not finite"),
        (VGA, {"d": (0.1,) * 5, "model": "equidistant"}, "at most 4"),
    ],
)
def test_impossible_calibrations_are_refused_by_name(messages, camera, options, cause):
    with pytest.raises(CalibrationError, match=cause):
        Calibration.from_camera_info(messages.camera_info(camera, **options))


def test_a_ros_calibration_file(tmp_path):
    assert Calibration.from_yaml(write_calibration(tmp_path / "c.yaml")) == Calibration(CAMERA)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("image_width", "width", "has no 'image_width'"),
        ("80.0", "eighty", "expected numbers"),
        ("80.0", "80,0", "need 9 and 12 numbers"),
        ("80.0", "0", "not calibrated"),
        ("1]", "1", "not valid YAML"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, old, new, cause):
    path = write_calibration(tmp_path / "c.yaml")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(CalibrationError, match=f"c.yaml.*{cause}"):
        Calibration.from_yaml(path)
