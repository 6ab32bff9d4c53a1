import cv2
import numpy as np
import pytest

from depot_core.turned_box import TurnedBox
from depot_sim.parcels.sheet import bars
from waybill_sorter.barcode import tracking_number

NUMBER = "YT7512345678901"


def photo_of(text, module=2.0, degrees=0, crowded=False):
    ink = bars(text)
    paper = np.pad(255 - ink.repeat(120, 0), 200, constant_values=255)
    if crowded:
        paper[:, 188:192] = paper[:, -192:-188] = 0
    box = TurnedBox.around(paper).resized(ink.shape[1], 120)
    matrix = cv2.getRotationMatrix2D((box.x, box.y), degrees, module / 4)
    matrix[:, 2] += 350 - box.centre
    image = cv2.warpAffine(cv2.GaussianBlur(paper, (0, 0), 2 / module), matrix, (700, 700))
    return image // 2 + 60, box.mapped(matrix)


@pytest.mark.parametrize("degrees", range(0, 360, 40))
def test_it_decodes_at_any_angle_from_a_loose_box(degrees):
    image, box = photo_of(NUMBER, degrees=degrees)
    loose = TurnedBox(box.x + 4, box.y - 3, box.width * 0.93, box.height * 1.1, box.angle + 0.03)
    assert tracking_number(image, loose) == NUMBER


def test_rules_in_the_quiet_zones_do_not_stop_it():
    assert tracking_number(*photo_of(NUMBER, crowded=True)) == NUMBER


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("73100118865046", "73100118865046"),
        ("1131234567890", "1131234567890"),
        ("EA123456789CN", "EA123456789CN"),
        ("JDVA20345678901-1-2-", "JDVA20345678901"),
        ("13800138000", None),
        ("8613800138000", None),
        ("138001380001234", None),
        ("TEL13800138000", None),
        ("110101199003071234", None),
        ("ZHANG SAN", None),
        ("1234567", None),
    ],
)
def test_only_a_tracking_number_is_given(text, number):
    assert tracking_number(*photo_of(text)) == number


def test_bars_too_fine_give_nothing_and_never_another_number():
    rng = np.random.default_rng(0)
    read = set()
    for module in np.linspace(0.7, 1.7, 60):
        image, box = photo_of(NUMBER, module, rng.uniform(0, 360))
        noise = rng.integers(0, 20, image.shape, np.uint8)
        read.add(tracking_number(image + noise, box))
    assert read == {None, NUMBER}


def test_a_box_outside_the_image_gives_nothing():
    assert tracking_number(photo_of(NUMBER)[0], TurnedBox(-900, 5000, 300, 40)) is None
