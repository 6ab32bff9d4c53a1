import math

import cv2
import numpy as np
import pytest

from depot_core.turned_box import TurnedBox
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.lettering import Type
from depot_sim.parcels.sheet import invented_logo
from waybill_sorter.carrier import Carrier, Layout, load_carriers
from waybill_sorter.logos import LogoMatcher

WITH_LOGOS = [carrier for carrier in load_carriers() if carrier.layouts]


@pytest.fixture(scope="module")
def matcher():
    return LogoMatcher(load_carriers())


def photo_of(rng, picture, degrees):
    """Small, blurred and washed out. Gives the true box, and one as loose as a network's."""
    paper = np.pad(picture, 60, constant_values=255)
    box = TurnedBox.around(paper).resized(*picture.shape[::-1])
    matrix = cv2.getRotationMatrix2D((box.x, box.y), degrees, rng.uniform(60, 90) / box.width)
    matrix[:, 2] += 100 - box.centre
    image = cv2.warpAffine(cv2.GaussianBlur(paper, (0, 0), 0.6), matrix, (200, 200))
    image = cv2.GaussianBlur(image, (0, 0), 0.8) * 0.4 + 140 + rng.normal(0, 2, image.shape)
    true = box.mapped(matrix)
    errors = rng.uniform(-0.07, 0.07, 4) * ((true.width, true.height) * 2)
    centre, size = (
        true.centre + errors[:2] @ true.axes,
        errors[2:] + np.array([true.width, true.height]),
    )
    return image.astype(np.uint8), true, TurnedBox(*centre, *size, rng.uniform(-3, 3))


def wordmark(text):
    fonts = Fonts.packaged()
    return 255 - Type(fonts.latin[0], fonts.chinese[0], weight=1).set(text).ink


def carrier_with(name, picture):
    box = TurnedBox(20, 10, picture.shape[1] / 6, picture.shape[0] / 6)
    return Carrier(name, (), (Layout((76, 130), (box,), box, box, picture),))


@pytest.mark.parametrize("carrier", WITH_LOGOS, ids=lambda carrier: carrier.name)
def test_a_logo_gives_its_carrier_angle_and_scale_round_the_circle(matcher, carrier):
    rng = np.random.default_rng(1)
    for degrees in np.arange(0, 360, 13.3):
        image, true, loose = photo_of(rng, carrier.layouts[0].logo_picture, degrees)
        match = matcher.match(image, loose)
        assert (match.carrier.name, len(match.layouts)) == (carrier.name, 2)
        assert abs(math.remainder(match.box.angle - true.angle, math.tau)) < math.radians(0.5)
        assert match.box.width == pytest.approx(true.width, rel=0.02)
        assert match.box.centre == pytest.approx(true.centre, abs=0.5)


def test_unknown_logos_and_other_print_match_nothing(matcher):
    rng = np.random.default_rng(2)
    pictures = [255 - invented_logo(rng, Fonts.packaged()) for _ in range(60)]
    pictures += map(wordmark, ["申通快递", "中通快运", "韵达速递", "百世汇通", "902A M088"] * 6)
    for picture in pictures:
        image, _, loose = photo_of(rng, picture, rng.uniform(0, 360))
        assert matcher.match(image, loose) is None


def test_of_two_logos_that_differ_in_one_stroke_the_right_one_wins():
    rng = np.random.default_rng(3)
    carriers = [carrier_with(name, wordmark(name)) for name in ("中通快递", "申通快递")]
    matcher = LogoMatcher(carriers)
    for carrier in carriers * 10:
        image, _, loose = photo_of(rng, carrier.layouts[0].logo_picture, rng.uniform(0, 360))
        assert matcher.match(image, loose).carrier is carrier


def test_only_the_layouts_with_that_logo_are_given():
    old, new = (carrier_with("A", wordmark(text)).layouts for text in ("天天快递", "TTK 天天"))
    image, _, loose = photo_of(np.random.default_rng(4), new[0].logo_picture, 70)
    assert LogoMatcher([Carrier("A", (), old + new)]).match(image, loose).layouts == new


@pytest.mark.parametrize(
    "box", [TurnedBox(50, 50, 70, 20), TurnedBox(-300, 900, 70, 20), TurnedBox(50, 50, 0, 0)]
)
def test_blank_paper_and_senseless_boxes_match_nothing(matcher, box):
    blank = np.full((100, 100), 255, np.uint8)
    assert matcher.match(blank, box) is None
    assert LogoMatcher([]).match(blank, box) is None


def test_a_dark_parcel_just_beyond_the_labels_corner_does_not_mislead_it():
    rng, picture = np.random.default_rng(5), wordmark("中国邮政 EMS")
    matcher = LogoMatcher([*WITH_LOGOS, carrier_with("Post", picture)])
    for degrees in range(0, 360, 30):
        image, true, loose = photo_of(rng, picture, degrees)
        along, down = true.axes @ (np.indices(image.shape)[::-1].reshape(2, -1).T - true.centre).T
        image.ravel()[(along < -true.width / 2 - 4) | (down < -true.height / 2 - 4)] = 30
        assert matcher.match(image, loose).carrier.name == "Post"
