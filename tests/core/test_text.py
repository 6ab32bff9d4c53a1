import subprocess
import sys

import cv2
import numpy as np
import pytest

from depot_core.errors import FrameError
from depot_core.text import TextReader, Transcript
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.lettering import Type


@pytest.fixture(scope="module")
def reader():
    return TextReader("cpu")


def printed(text, margin=8):
    """A strip, and where each character's centre is in it."""
    fonts = Fonts.packaged()
    lettering = Type(fonts.latin[0], fonts.chinese[0], tracking=2, space=22).set(text)
    strip = 255 - np.pad(lettering.ink, ((2, 2), (margin, margin)))
    return strip, [(margin + (start + end) / 2) / strip.shape[1] for start, end in lettering.spans]


@pytest.mark.parametrize("text", ["902A M088-00 F8", "武汉 1100-77", "苏-江阴 Q14-00 23"])
def test_it_reads_a_line_and_places_each_character(reader, text):
    strip, centres = printed(text)
    transcript = reader.read(strip)
    assert transcript.text == text
    assert len(transcript.confidences) == len(text)
    assert 0.3 < min(transcript.confidences) <= max(transcript.confidences) <= 1
    np.testing.assert_allclose(transcript.positions, centres, atol=0.7 / len(text))


@pytest.mark.parametrize("scale", [0.4, 3])
def test_it_reads_colour_at_any_size(reader, scale):
    strip = cv2.resize(printed("746V50")[0], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert reader.read(np.dstack([strip // 2, strip, strip])).text == "746V50"


def test_wide_margins_give_no_spaces(reader):
    transcript = reader.read(printed("F8", margin=150)[0])
    assert transcript.text == "F8"
    assert transcript.positions == pytest.approx((0.5, 0.5), abs=0.1)


@pytest.mark.parametrize("shape", [(30, 200), (1, 1), (500, 2), (1, 100_000)])
def test_blank_paper_says_nothing(reader, shape):
    assert reader.read(np.full(shape, 255, np.uint8)) == Transcript("", (), ())


def test_an_empty_strip_is_refused(reader):
    with pytest.raises(FrameError, match="empty"):
        reader.read(np.zeros((0, 9), np.uint8))


def test_rapidocr_itself_is_never_imported():
    code = "import sys, depot_core.text as t; t.TextReader(); sys.exit('rapidocr' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
