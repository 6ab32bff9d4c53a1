"""What is printed and drawn of a result, and above all what is not."""

import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from depot_core.veiled_canvas import VeiledCanvas
from waybill_sorter import drawing, report
from waybill_sorter.grammar import SortCode
from waybill_sorter.result import Fault, Label, WaybillResult
from waybill_sorter.sorting.decision import Reason, Route

CODE = SortCode("鲁S济南 161-00 61", ("鲁S济南", "161-00", "61"))
PAPER, LINE = TurnedBox(320, 330, 400, 260), TurnedBox(320, 240, 340, 40)
NUMBER = TurnedBox(320, 380, 340, 40)
READ = Label(PAPER, 0.9, CODE, None, 0.999, carrier="Best", line=LINE)
DOUBTFUL = Label(PAPER, 0.9, None, Fault.DOUBTFUL, 0.7, suspected=CODE, line=LINE)
ROUTE, REJECT = Route("07", row=2), Route("reject", Reason.DOUBTFUL)


def frame_with(code="161-00 61", number="13812345678"):
    pixels = np.full((480, 640), 230, np.uint8)
    for text, box in ((code, LINE), (number, NUMBER)):
        start = (round(box.x) - 130, round(box.y) + 12)
        cv2.putText(pixels, text, start, cv2.FONT_HERSHEY_SIMPLEX, 1.1, 20, 2)
    return ImageFrame(pixels)


def change_in_picture(label, **text):
    """How far the picture depends on that text."""
    result = WaybillResult((label,) if label else ())
    first, second = (drawing.draw(f, result, [ROUTE]) for f in (frame_with(), frame_with(**text)))
    return cv2.absdiff(first, second).max()


def test_a_detection_has_the_contracts_fields():
    turned = replace(READ, box=TurnedBox(30, 100, 80, 120, -math.pi / 2))
    fields = report.to_json(frame_with(), WaybillResult((turned,)), [ROUTE])
    assert json.loads(json.dumps(fields))["detections"] == [
        {
            "class_id": "waybill",
            "score": 0.9,
            "bbox": [0, 60, 90, 140],
            "corners": [[-30, 140], [-30, 60], [90, 60], [90, 140]],
            "angle_deg": 90,
            "sort_code": CODE.text,
            "segments": ["鲁S济南", "161-00", "61"],
            "confidence": 0.999,
            "carrier": "Best",
            "tracking_number": None,
            "chute": "07",
            "reason": None,
        }
    ]


def test_a_suspected_code_is_never_shown():
    result = WaybillResult((DOUBTFUL,))
    (found,) = report.to_json(frame_with(), result, [REJECT])["detections"]
    assert [found[name] for name in ("sort_code", "segments", "confidence")] == [None] * 3
    assert (found["chute"], found["reason"]) == ("reject", "doubtful")
    assert "161" not in json.dumps(found) + "".join(report.to_text(result, [REJECT]))
    unsuspecting = WaybillResult((replace(DOUBTFUL, suspected=None),))
    np.testing.assert_array_equal(
        *(drawing.draw(frame_with(), one, [REJECT]) for one in (result, unsuspecting))
    )


@pytest.mark.parametrize(
    "label",
    [
        None,
        READ,
        DOUBTFUL,
        replace(DOUBTFUL, line=NUMBER),
        replace(READ, logos=(NUMBER,), by_prior=True),
    ],
    ids=["missed", "read", "doubtful", "taken for the code", "taken for a logo"],
)
def test_a_phone_number_leaves_no_trace_in_the_picture(label):
    assert change_in_picture(label, number="15090807060") <= 2


def test_only_a_trusted_code_is_sharp():
    assert change_in_picture(READ, code="902A M088") > 150
    assert change_in_picture(DOUBTFUL, code="902A M088") <= 2


@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_number_that_fills_the_frame_leaves_no_strokes(is_inverted):
    crop = NUMBER.resized(280, 60).cut_out(frame_with().pixels, 1400, 300)
    crop = 255 - crop if is_inverted else crop
    veiled = VeiledCanvas(ImageFrame(crop)).image[..., 0]
    sharp = cv2.resize(crop, veiled.shape[::-1])
    middle = len(veiled) // 2
    edges_of_sharp, edges = (np.count_nonzero(np.diff(p[middle] > 125)) for p in (sharp, veiled))
    assert edges < 11 < edges_of_sharp / 2


@pytest.mark.parametrize("shape", [(1, 1), (44, 308), (3000, 20), (1518, 2012, 3)])
def test_any_frame_and_box_can_be_drawn(shape):
    far_out = replace(READ, box=TurnedBox(-900, 40, 3, 0, 1), line=TurnedBox(5, 5, 90, 0))
    result = WaybillResult((READ, far_out, DOUBTFUL))
    picture = drawing.draw(ImageFrame(np.zeros(shape, np.uint8)), result, [ROUTE, ROUTE, REJECT])
    assert (picture.dtype, picture.shape[2]) == (np.uint8, 3)
    assert 640 <= max(picture.shape) <= 1280
