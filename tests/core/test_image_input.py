from functools import partial

import numpy as np
import pytest

from depot_core.calibration import Calibration
from depot_core.image_input import placed_image
from depot_core.node_settings import NodeSettings
from depot_core.pinhole import Pinhole
from depot_core.placement import place
from depot_core.transforms import TransformTree
from real_messages import FRAME_ID, STAMP, Messages

CAMERA = Pinhole(64, 48, 60, 60, 31.5, 23.5)
GREY = np.arange(48 * 64).reshape(48, 64).astype(np.uint8)


def placed(camera):
    messages = Messages("rosbags")
    return placed_image(
        messages.image(GREY, "mono8"),
        partial(Calibration.from_camera_info, messages.camera_info(camera)),
        None,
        partial(place, transforms=TransformTree(), settings=NodeSettings()),
    )


def test_a_frame_has_its_messages_header_and_the_calibration():
    frame, placement = placed(CAMERA)
    assert (frame.stamp, frame.frame_id, frame.calibration.camera) == (STAMP, FRAME_ID, CAMERA)
    assert not placement.warnings


def test_a_camera_that_was_never_calibrated_is_no_fault():
    frame, placement = placed(Pinhole(64, 48, 0, 0, 0, 0))
    assert (frame.calibration, placement.warnings) == (None, ())


@pytest.mark.parametrize(
    ("camera", "cause"),
    [(CAMERA.resized(64, 36), "another shape"), (Pinhole(64, 48, 60, 60, 0.5, 0.5), "fractions")],
)
def test_a_bad_calibration_is_named_and_left_out(camera, cause):
    frame, placement = placed(camera)
    np.testing.assert_array_equal(frame.pixels, GREY)
    assert frame.calibration is None
    assert cause in placement.warnings[0]
