import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from depot_core.turned_box import TurnedBox
from waybill_sorter.carrier import load_carriers
from waybill_sorter.logos import LogoMatch
from waybill_sorter.prior import place_code

CARRIERS = [carrier for carrier in load_carriers() if carrier.layouts]
YUNDA = next(carrier for carrier in CARRIERS if carrier.name == "Yunda")
VIEW = cv2.getRotationMatrix2D((-40, 90), 130, 3)


def seen(carrier, logo, view=VIEW):
    return LogoMatch(carrier, carrier.layouts, logo.mapped(view), 0.9)


@pytest.mark.parametrize("carrier", CARRIERS, ids=lambda carrier: carrier.name)
def test_any_logo_and_the_barcode_place_the_code_in_any_view(carrier):
    rng = np.random.default_rng(0)
    for layout in carrier.layouts * 20:
        view = cv2.getRotationMatrix2D(
            rng.uniform(0, 99, 2), rng.uniform(0, 360), rng.uniform(2, 9)
        )
        side = TurnedBox(layout.size[0] - 8, 60, layout.barcode.width, 10, math.pi / 2)
        barcodes = [side.mapped(view), layout.barcode.mapped(view).turned(2 * rng.integers(2))]
        paper = TurnedBox(*np.divide(layout.size, 2), *layout.size)
        for logo in layout.logos:
            best = place_code([seen(carrier, logo, view)], barcodes)[0]
            assert best.carrier is carrier
            np.testing.assert_allclose(best.line.corners, layout.code.mapped(view).corners, 0, 1e-6)
            np.testing.assert_allclose(best.label.corners, paper.mapped(view).corners, 0, 1e-6)


def test_two_logos_need_no_barcode_and_come_in_any_order():
    layout = YUNDA.layouts[1]
    matches = [seen(YUNDA, logo) for logo in layout.logos]
    for order in (matches, matches[::-1]):
        (placement,) = place_code(order, [])
        assert placement.line.centre == pytest.approx(layout.code.mapped(VIEW).centre)


@pytest.mark.parametrize("carrier", CARRIERS, ids=lambda carrier: carrier.name)
def test_the_triangle_follows_a_slanted_view_which_the_logo_alone_cannot(carrier):
    layout, view = carrier.layouts[0], VIEW @ [[1, 0.22, 0], [0, 0.85, 0], [0, 0, 1]]
    line = place_code([seen(carrier, layout.logos[0], view)], [layout.barcode.mapped(view)])[0].line
    true = layout.code.mapped(view)
    assert (line.x, line.y, line.width) == pytest.approx((true.x, true.y, true.width), abs=1)
    assert line.angle == pytest.approx(true.angle)


def test_nothing_is_placed_when_no_layout_agrees():
    layout = YUNDA.layouts[0]
    match, bars = seen(YUNDA, layout.logos[0]), layout.barcode
    assert place_code([], [bars.mapped(VIEW)]) == place_code([match], []) == []
    assert place_code([match, match], [match.box]) == []
    for wrong in (bars.turned(1), replace(bars, y=120), replace(bars, x=70), bars.resized(15, 9)):
        assert place_code([match], [wrong.mapped(VIEW)]) == []
    assert place_code([seen(YUNDA, layout.logos[0].turned(2))], [bars.mapped(VIEW)]) == []


def test_logos_of_two_carriers_make_no_triangle():
    first, second = YUNDA.layouts[1].logos
    assert place_code([seen(YUNDA, first), seen(CARRIERS[0], second)], []) == []
