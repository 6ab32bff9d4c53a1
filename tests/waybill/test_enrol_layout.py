import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from depot_core.errors import DepotError
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import print_label
from depot_sim.parcels.lettering import Type
from waybill_sorter.carrier import Carrier, Layout, load_carriers
from waybill_sorter.enrol_layout import NoLayoutError, Sighting, new_layout

SHIPPED = load_carriers()


def layout_with(wordmark="飞鸽 FG", **changes):
    fonts = Fonts.packaged()
    picture = 255 - Type(fonts.latin[0], fonts.chinese[0], weight=2).set(wordmark).ink
    logos = TurnedBox(22, 9, 36, 10), TurnedBox(19, 120, 28.8, 8)
    layout = Layout((100, 180), logos, TurnedBox(50, 48, 70, 14), TurnedBox(50, 26, 80, 8), picture)
    return replace(layout, **changes)


def sighting(layout, degrees=140):
    carrier = Carrier("Pigeon", ("{AA99}-{999} {99}",), (layout,))
    label = print_label(np.random.default_rng(0), Fonts.packaged(), 4, carrier)
    matrix = cv2.getRotationMatrix2D((200, 360), degrees, 1) + np.array([[0, 0, 250], [0, 0, 90]])
    truth = label.truth.mapped(matrix)
    grey = cv2.warpAffine(255 - label.ink, matrix, (900, 900))
    # The network may have a box the wrong way up, and gives them in any order.
    logos = [logo.turned(2) for logo in truth.logos[::-1]]
    return Sighting(grey, truth.box.turned(1), truth.line, logos, truth.barcodes[::-1])


@pytest.mark.parametrize("degrees", [0, 140, 265])
def test_the_layout_is_measured_at_any_angle(degrees):
    true = layout_with()
    layout = new_layout(sighting(true, degrees), "Pigeon", SHIPPED, None)
    assert layout.size == pytest.approx(true.size, abs=0.5)
    assert len(layout.logos) == 2
    for box, true_box in zip((*layout.logos, layout.barcode), (*true.logos, true.barcode)):
        np.testing.assert_allclose(box.corners, true_box.corners, atol=0.5)
    assert layout.code.y == pytest.approx(true.code.y, abs=0.5)
    expected = cv2.resize(true.logo_picture, layout.logo_picture.shape[::-1])
    assert np.corrcoef(expected.ravel(), layout.logo_picture.ravel())[0, 1] > 0.9


def test_a_known_layout_is_not_repeated_and_another_shares_its_picture():
    first = new_layout(sighting(layout_with()), "Pigeon", [], None)
    known = [Carrier("Pigeon", (), (first,))]
    assert new_layout(sighting(layout_with(), 20), "pigeon", known, None) is None
    lower = sighting(layout_with(code=TurnedBox(50, 70, 80, 8)))
    assert new_layout(lower, "Pigeon", known, None).logo_picture is first.logo_picture


def test_another_carriers_logo_is_refused():
    with pytest.raises(DepotError, match=f"that of {SHIPPED[0].name}"):
        new_layout(sighting(SHIPPED[0].layouts[0]), "Pigeon", SHIPPED, None)


def test_a_size_that_does_not_suit_the_photo_is_refused():
    with pytest.raises(DepotError, match="size of 180x100"):
        new_layout(sighting(layout_with()), "Pigeon", [], (180, 100))


def test_print_that_may_be_personal_is_never_taken_for_a_logo():
    seen = sighting(layout_with())
    lower, top = seen.logos
    for doubtful, cause in (
        (sighting(layout_with("138 0013 8000")), "phone number"),
        (replace(seen, logos=[lower]), "at the top"),
        (replace(seen, logos=[top.resized(300, 200)]), "other print"),
        (replace(seen, logos=[seen.line]), "other print"),
    ):
        with pytest.raises(NoLayoutError, match=cause):
            new_layout(doubtful, "Pigeon", [], None)


def test_a_side_barcode_makes_no_layout():
    seen = sighting(layout_with())
    side = replace(seen.barcodes[0], angle=seen.line.angle + math.pi / 2)
    with pytest.raises(NoLayoutError, match="no barcode"):
        new_layout(replace(seen, barcodes=[side]), "Pigeon", [], None)


def test_the_paper_grows_to_hold_a_logo_that_its_box_missed():
    seen = sighting(layout_with())
    layout = new_layout(replace(seen, label=seen.label.resized(620, 400)), "Pigeon", [], None)
    assert layout.logos[0].bounds[1] == pytest.approx(0, abs=0.1)
