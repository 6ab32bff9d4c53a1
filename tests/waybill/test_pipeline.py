"""The shipped models on simulated parcels."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from depot_core.errors import ModelError
from depot_core.frame import ImageFrame
from depot_sim.parcels.label import cut_to_code
from parcel_scenes import CARRIERS, parcel_photo, photo_of, printed
from waybill_sorter.grammar import SortCode
from waybill_sorter.pipeline import MODELS, WaybillPipeline
from waybill_sorter.result import Fault
from waybill_sorter.settings import ReadingSettings


@pytest.fixture(scope="module")
def pipeline():
    return WaybillPipeline()


def labels_in(pipeline, picture):
    return pipeline.process(ImageFrame(np.ascontiguousarray(picture))).labels


def codes_in(pipeline, picture):
    return sorted(label.code.text for label in labels_in(pipeline, picture) if label.code)


@pytest.mark.parametrize("carrier", CARRIERS)
def test_each_carriers_code_is_read_at_any_angle(pipeline, carrier):
    unknown = 0
    for seed, degrees in enumerate((0, 77, 180, -125)):
        picture, truth = parcel_photo(carrier, seed, degrees)
        (label,) = labels_in(pipeline, picture)
        if label.code is None:
            unknown += 1
            continue
        assert (label.code.text, label.code.segments) == (truth.code.text, truth.code.segments)
        assert abs(math.remainder(label.angle_deg - degrees, 360)) < 4
        assert math.dist(label.box.centre, truth.box.centre) < 0.1 * truth.box.height
        assert label.carrier in (carrier, None)
        assert label.tracking_number in (truth.tracking_number, None)
    assert unknown <= 1  # It declines about one simulated label in twenty.


def test_a_known_layout_goes_by_the_prior_and_is_read_without_it_too(pipeline):
    picture, truth = parcel_photo("YTO", degrees=30)
    (by_prior,) = labels_in(pipeline, picture)
    (without,) = labels_in(WaybillPipeline(ReadingSettings(position_prior=False)), picture)
    assert (by_prior.by_prior, without.by_prior) == (True, False)
    assert by_prior.code.text == without.code.text == truth.code.text
    assert by_prior.tracking_number == truth.tracking_number


def test_a_label_with_no_logo_is_read_from_its_most_prominent_line(pipeline):
    label = printed("Yunda")
    for logo in label.truth.logos:
        cv2.fillConvexPoly(label.ink, logo.corners.round().astype(np.int32), 0)
    picture, truth = photo_of((label, 600, 500, 200))
    (found,) = labels_in(pipeline, picture)
    assert (found.code.text, found.by_prior) == (truth.code.text, False)


def test_several_labels_each_keep_their_own_code(pipeline):
    places = ((450, 450, 10), (1400, 500, 100), (900, 1300, -60))
    placed = [(printed(name, 3), *place) for name, place in zip(("Yunda", "SF", "ZTO"), places)]
    picture, *truths = photo_of(*placed, size=(1900, 1750))
    labels = labels_in(pipeline, picture)
    assert len(labels) == 3
    for truth in truths:
        (label,) = (label for label in labels if truth.box.contains(label.box.x, label.box.y))
        assert label.code.text == truth.code.text


def test_warm_light_changes_nothing(pipeline):
    picture, truth = parcel_photo("China Post", degrees=15)
    warm = (picture[..., None] * (0.5, 0.85, 1.0)).astype(np.uint8)
    assert codes_in(pipeline, warm) == [truth.code.text]


def test_a_scan_and_a_picture_of_the_line_alone_are_read(pipeline):
    label = printed("Best")
    for ink in (label.ink, cut_to_code(np.random.default_rng(0), label).ink):
        assert codes_in(pipeline, 255 - ink) == [label.truth.code.text]


def test_a_code_that_leaves_the_frame_is_never_another_carriers(pipeline):
    # Without its last digit, this is a code of Yunda's.
    picture, truth = parcel_photo("J&T", code=SortCode("710 R702-00 026", ()))
    end, height = truth.line.bounds[2], truth.line.height
    for lost in np.arange(0.5, 3, 0.125):
        (label,) = labels_in(pipeline, picture[:, : round(end - lost * height)])
        assert label.code is None
        assert label.fault is Fault.CUT_OFF or lost > 2  # A cut within a space leaves no trace.


def test_a_blotted_character_is_no_code(pipeline):
    picture, truth = parcel_photo("Yunda", code=SortCode("902A M088-00 F8", ()))
    line = truth.line
    for along in np.linspace(-0.47, 0.47, 12):
        blot = replace(line, x=line.x + along * line.width).resized(*[line.height * 1.4] * 2)
        blotted = cv2.fillConvexPoly(picture.copy(), blot.corners.round().astype(np.int32), 40)
        assert codes_in(pipeline, blotted) in ([], [truth.code.text])
    assert codes_in(pipeline, cv2.GaussianBlur(picture, (0, 0), line.height / 3)) == []


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3, 3), (480, 640), (480, 640, 3)])
def test_a_picture_of_nothing_has_no_label(pipeline, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for picture in (noise, np.zeros_like(noise), np.full_like(noise, 255)):
        assert labels_in(pipeline, picture) == ()


def test_a_model_of_another_kind_is_refused_by_name():
    with pytest.raises(ModelError, match="waybill_code model, not a waybill_parts model"):
        WaybillPipeline(ReadingSettings(parts_model=str(MODELS / "waybill_code.onnx")))
