import math
from dataclasses import replace

import numpy as np
import pytest

from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.lettering import CAP, Type
from depot_sim.parcels.sheet import Sheet, bars
from waybill_sorter.finder import Pyramid
from waybill_sorter.line_geometry import is_clear_beyond, may_be_white_on_black, straightened


@pytest.fixture
def page():
    """A code over a barcode, and the code's box."""
    sheet, (font,) = Sheet(100, 40, 4), Fonts.packaged().latin
    ink = Type(font, font).set("902A M088-00 F8").ink
    line = sheet.write(ink, 15, 12, ink.shape[1] * 5 / CAP, 5)
    sheet.stamp(bars("4632321184684"), 15, 19, 60, 10)
    return 255 - sheet.ink, line


def test_a_misplaced_line_is_put_back_on_its_print(page):
    (picture, line), rng = page, np.random.default_rng(0)
    for _ in range(20):
        shift, turn, scale = rng.uniform((-0.2, -0.025, 0.9), (0.2, 0.025, 1.15))
        rough = replace(
            line, y=line.y + shift * line.height, angle=turn, height=line.height * scale
        )
        better = straightened(Pyramid(picture), rough)
        assert abs(better.y - line.y) < 0.1 * line.height
        assert abs(math.degrees(better.angle)) < 0.8


def test_paper_must_follow_the_end(page):
    picture, line = page
    assert is_clear_beyond(Pyramid(picture), line, 1, 0.85)
    picture[:, round(line.bounds[2] + 0.5 * line.height) :] = 60
    assert is_clear_beyond(Pyramid(picture), line, 1, 0.33)
    assert not is_clear_beyond(Pyramid(picture), line, 1, 0.85)
    assert is_clear_beyond(Pyramid(picture), line, -1, 0.85)


def test_white_print_is_told_from_black_and_cut_out_as_black(page):
    picture, line = page
    black, white = Pyramid(picture), Pyramid(255 - picture)
    assert (may_be_white_on_black(black, line), may_be_white_on_black(white, line)) == (False, True)
    np.testing.assert_allclose(
        white.negative().cut_out(line, 60, 8), black.cut_out(line, 60, 8), atol=2
    )
