import math

import cv2
import numpy as np
import pytest

from depot_core.turned_box import TurnedBox
from waybill_sorter.regions import white_regions

LABEL = TurnedBox(200, 150, 46, 78, 0.5)


def belt_with(*boxes, paper=(235, 235, 235), ground=(50, 50, 50), printed=True):
    image = np.full((300, 400, 3), ground, np.uint8)
    for box in boxes:
        cv2.fillConvexPoly(image, np.rint(box.corners).astype(np.int32), paper)
        for down in np.arange(-0.4, 0.45, 0.1) * box.height if printed else ():
            ends = box.centre + [[-0.4 * box.width, down], [0.4 * box.width, down]] @ box.axes
            cv2.polylines(image, [np.rint(ends).astype(np.int32)], False, (70, 70, 70), 1)
    return image


@pytest.mark.parametrize("degrees", range(0, 360, 25))
def test_a_label_is_outlined_at_any_angle_in_colour_and_grey(degrees):
    label = TurnedBox(200, 150, 46, 78, math.radians(degrees))
    image = belt_with(label)
    for pixels in (image, image[..., 0].copy()):
        (found,) = white_regions(pixels)
        assert found.centre == pytest.approx(label.centre, abs=1.5)
        assert (found.width, found.height) == pytest.approx((46, 78), abs=4)
        assert abs(math.remainder(found.angle - label.angle, math.pi)) < 0.05


def test_several_come_largest_first():
    found = white_regions(belt_with(TurnedBox(80, 80, 40, 70), TurnedBox(280, 170, 60, 108, 1)))
    assert [round(box.x, -1) for box in found] == [280, 80]


def test_a_streak_of_glare_is_cut_off():
    image = belt_with(LABEL)
    cv2.line(image, (215, 160), (330, 200), (255, 255, 255), 5)
    (found,) = white_regions(image)
    assert found.area == pytest.approx(LABEL.area, rel=0.2)


def test_colour_tells_a_label_from_a_carton_and_grey_does_not():
    image = belt_with(LABEL, ground=(90, 140, 190))
    assert len(white_regions(image)) == 1
    assert not white_regions(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


@pytest.mark.parametrize(
    "image",
    [
        belt_with(LABEL, printed=False),
        belt_with(LABEL, paper=(170, 220, 250)),
        belt_with(LABEL, paper=(85, 85, 85)),
        belt_with(LABEL.resized(15, 22)),
        belt_with(LABEL.resized(25, 150)),
        belt_with(TurnedBox(200, 150, 50, 180), TurnedBox(200, 150, 50, 180, math.pi / 2)),
        np.zeros((1, 1), np.uint8),
    ],
    ids=["blank", "warm light", "dark", "tiny", "tape", "cross", "one pixel"],
)
def test_what_is_no_white_printed_rectangle_is_left_out(image):
    assert white_regions(image) == []
