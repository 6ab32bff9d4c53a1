import dataclasses
import json
import math

import numpy as np
import pytest

from depot_core.drawing import GREY, DepthCanvas
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole
from pallet_perception.drawing import POCKET_COLOURS, draw
from pallet_perception.report import to_json, to_text, yaw_degrees
from pallet_perception.result import Pallet, PalletResult, Pocket, Unconfirmed

CAMERA = Pinhole(160, 120, 150.0, 150.0, 79.5, 59.5)
FRAME = DepthFrame(np.full((120, 160), 2, np.float32), CAMERA)
HEAD_ON = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
PALLET = Pallet(
    score=np.float32(0.75),
    bbox=(50.0, 60.0, 110.0, 75.0),
    position=np.array([0, 0.2, 2.0]),
    rotation=HEAD_ON,
    covariance=np.arange(36.0).reshape(6, 6),
    face_width=0.8,
    face_height=None,
    blocks=(0.1, 0.145, None),
    pockets=(Pocket(0.2, 0.05, 0.2, 0.1, np.True_, 1.0), Pocket(-0.2, 0.05, 0.2, 0.1, False, 0.1)),
    pallet_type=None,
    length=None,
    outline=np.array([[-0.4, 0.05, 2], [0.4, 0.05, 2], [0.4, 0.2, 2], [-0.4, 0.2, 2]]),
)
RESULT = PalletResult((PALLET,), (Unconfirmed(0.5, (10, 20, 40, 30), "no pockets"),))


def test_json_holds_the_contract():
    line = json.loads(json.dumps(to_json(RESULT)))
    (found,) = line["detections"]
    assert (found["class_id"], found["score"], found["position"]) == ("pallet", 0.75, [0, 0.2, 2])
    assert found["orientation"] == pytest.approx([0.5, -0.5, 0.5, 0.5])
    assert found["covariance"] == list(range(36))
    assert [pocket["clear"] for pocket in found["pockets"]] == [True, False]
    assert (found["pallet_type"], found["blocks"]) == (None, [0.1, 0.145, None])
    assert line["unconfirmed"] == [{"score": 0.5, "bbox": [10, 20, 40, 30], "reason": "no pockets"}]


def test_json_drops_no_field_of_the_result():
    fields = {field.name for field in dataclasses.fields(Pallet)}
    assert fields - set(to_json(RESULT)["detections"][0]) == {"rotation"}


def test_yaw_is_positive_to_the_left_whatever_the_cameras_pitch():
    cos, sin = math.cos(0.3), math.sin(0.3)
    turned_left = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    pitched = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    pallet = dataclasses.replace(PALLET, rotation=pitched @ HEAD_ON @ turned_left)
    assert yaw_degrees(pallet) == pytest.approx(math.degrees(0.3))


def test_text_says_what_was_found_and_what_was_not():
    assert to_text(RESULT) == [
        (
            "pallet at x +0.000 y +0.200 z 2.000 m, yaw +0.0 deg, width 0.800 m, "
            "pockets clear / blocked, score 0.75"
        ),
        "unconfirmed, score 0.50: no pockets",
    ]
    assert to_text(PalletResult((), ())) == ["no pallet"]


def test_pockets_and_boxes_are_drawn_in_place_and_in_their_colours():
    picture = draw(FRAME, RESULT)
    assert (picture.shape, picture.dtype) == ((480, 640, 3), np.uint8)
    pocket_top = 270
    assert tuple(picture[pocket_top, 260]) == POCKET_COLOURS[True]
    assert tuple(picture[pocket_top, 380]) == POCKET_COLOURS[False]
    assert tuple(picture[122, 100]) == GREY


def test_a_box_in_source_pixels_follows_them_onto_the_grid():
    cells = np.stack(np.meshgrid(np.arange(160), np.arange(120)), axis=-1)
    shifted = dataclasses.replace(FRAME, source_pixels=np.float32(cells - (7, 3)))
    expected = DepthCanvas(FRAME).box_pixels((17, 23, 47, 33))
    np.testing.assert_array_equal(DepthCanvas(shifted).box_pixels((10, 20, 40, 30)), expected)


def test_an_empty_frame_and_a_face_behind_the_camera_can_be_drawn():
    behind = dataclasses.replace(PALLET, outline=PALLET.outline * (1, 1, 0))
    empty = dataclasses.replace(FRAME, depth=FRAME.depth * 0)
    assert draw(empty, PalletResult((behind,), ())).shape == (480, 640, 3)
