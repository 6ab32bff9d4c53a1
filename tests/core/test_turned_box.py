import math

import numpy as np
import pytest

from depot_core.turned_box import TurnedBox


def random_boxes(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield TurnedBox(*rng.uniform(60, 140, 2), *rng.uniform(8, 60, 2), rng.uniform(-3.1, 3.1))


def test_corners_give_the_box_back():
    for box in random_boxes(100):
        again = TurnedBox.from_corners(box.corners)
        assert vars(again) == pytest.approx(vars(box))


def test_a_quarter_turn_keeps_the_area_and_moves_the_first_corner_on():
    for box in random_boxes(30):
        for quarters in range(-2, 5):
            moved = np.roll(box.corners, -quarters, 0)
            np.testing.assert_allclose(box.turned(quarters).corners, moved, atol=1e-9)


def test_a_cut_out_shows_the_pixels_that_its_map_names():
    rows, columns = np.indices((200, 200), np.float32)
    for box in random_boxes(30):
        for width, height in ((8, 4), (64, 64)):
            to_image = box.from_patch(width, height)
            seen = [box.cut_out(plane, width, height)[1, 2] for plane in (columns, rows)]
            assert seen == pytest.approx(to_image @ (2, 1, 1), abs=0.1)
            assert box.contains(*seen)


def test_shrinking_averages_thin_strokes_instead_of_skipping_them():
    stripes = np.tile(np.array([0, 0, 0, 200], np.uint8), (40, 20))
    assert np.ptp(TurnedBox.around(stripes).cut_out(stripes, 20, 10)) == 0
    assert TurnedBox.around(stripes).cut_out(stripes, 20, 10).mean() == 50


def test_beyond_the_image_is_the_given_grey_or_the_edge():
    image, far = np.full((10, 10), 90, np.uint8), TurnedBox(50, 50, 4, 4)
    assert (far.cut_out(image, 4, 4, 7) == 7).all()
    assert (far.cut_out(image, 4, 4) == 90).all()


def test_shared_area():
    box = TurnedBox(0, 0, 10, 2)
    assert box.shared_area(TurnedBox(0, 0, 10, 2, math.pi / 2)) == pytest.approx(4)
    assert box.shared_area(TurnedBox(0, 5, 10, 2)) == 0
