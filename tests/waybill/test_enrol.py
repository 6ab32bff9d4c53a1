"""`depot enrol` from end to end, with the shipped models and an invented carrier."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from depot_cli.main import app
from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import print_label
from depot_sim.parcels.parcel import make_parcel
from depot_sim.parcels.scene import lay_by_label
from depot_sim.parcels.sheet import invented_logo
from depot_sim.parcels.surfaces import belt_surface
from waybill_sorter.carrier import Carrier, Layout, load_carriers, read_carrier
from waybill_sorter.pipeline import WaybillPipeline
from waybill_sorter.settings import ReadingSettings

PATTERN = "{AA99}-{9999} {99}"


@pytest.fixture(scope="module")
def layout():
    picture = 255 - invented_logo(np.random.default_rng(5), Fonts.packaged())
    logo = TurnedBox(17, 8, 26, 26 * picture.shape[0] / picture.shape[1])
    return Layout((76, 130), (logo,), TurnedBox(38, 40, 58, 12), TurnedBox(38, 22, 62, 6), picture)


def shot(layout, seed, pattern=PATTERN):
    rng, fonts = np.random.default_rng(seed), Fonts.packaged()
    label = print_label(rng, fonts, 4, Carrier("Pigeon", (pattern,), (layout,)))
    image = belt_surface(rng, 900, 900)
    parcel = make_parcel(rng, fonts, 4, [label])
    return image, lay_by_label(image, parcel, 450, 450, rng.uniform(0, math.tau))[0]


@pytest.fixture
def enrol(tmp_path):
    def run(image, *arguments, name="Pigeon"):
        cv2.imwrite(str(tmp_path / "photo.png"), image)
        command = [tmp_path / "photo.png", "--name", name, "--into", tmp_path / "mine", *arguments]
        return CliRunner().invoke(app, ["enrol", "waybill", *map(str, command)])

    return run


def read_labels(shots, folder=""):
    pipeline = WaybillPipeline(ReadingSettings(carriers=str(folder)))
    results = ((pipeline.process(ImageFrame(image)), truth) for image, truth in shots)
    return [(label, truth) for result, truth in results for label in result.labels if label.code]


def test_one_photo_teaches_a_new_logo_and_a_new_shape_of_code(enrol, layout, tmp_path):
    image, truth = shot(layout, 0)
    run = enrol(image, "--code", truth.code.text.lower(), "--draw", tmp_path)
    assert f"pattern: {PATTERN} (added)" in run.output
    assert (tmp_path / "pigeon_logo.png").exists()
    others = [shot(layout, seed) for seed in range(1, 9)]
    assert read_labels(others) == []
    read = read_labels(others, tmp_path / "mine")
    assert all(label.code == true.code for label, true in read)
    assert sum(label.by_prior and label.carrier == "Pigeon" for label, _ in read) >= 6

    written = (tmp_path / "mine" / "pigeon.yaml").read_bytes()
    assert "nothing was written" in enrol(image, name="PIGEON").output
    assert [path.read_bytes() for path in (tmp_path / "mine").iterdir()] == [written]


def test_a_real_logo_extends_a_shipped_carrier(enrol, layout, tmp_path):
    assert enrol(shot(layout, 0, "{999A} {A999-99} {99}")[0], name="yunda").exit_code == 0
    assert read_carrier(tmp_path / "mine" / "yunda.yaml").patterns == ()
    carriers = {carrier.name: carrier for carrier in load_carriers(tmp_path / "mine")}
    assert len(carriers["Yunda"].layouts) == 3


def test_with_no_logo_the_pattern_is_enrolled_alone(enrol, layout, tmp_path):
    blank = replace(layout, logo_picture=np.full_like(layout.logo_picture, 255))
    run = enrol(shot(blank, 0)[0], "--pattern", "{AA99}-{9999} {XX}")
    assert "no layout" in run.output
    expected = Carrier("Pigeon", ("{AA99}-{9999} {XX}",))
    assert read_carrier(tmp_path / "mine" / "pigeon.yaml") == expected


def test_given_boxes_replace_the_networks(enrol, layout, tmp_path):
    image, truth = shot(layout, 0)
    logo = truth.logos[0].resized(truth.logos[0].width, truth.logos[0].height * 1.3)
    arguments = ["--code", truth.code.text, "--size", "76x130"]
    for name, box in (("logo", logo), ("barcode", truth.barcodes[0]), ("code", truth.line)):
        numbers = box.x, box.y, box.width, box.height, -math.degrees(box.angle)
        arguments += [f"--{name}-box", ",".join(f"{number:.1f}" for number in numbers)]
    assert "logos: 1 (added)" in enrol(image, *arguments).output
    (stored,) = read_carrier(tmp_path / "mine" / "pigeon.yaml").layouts
    assert stored.size == (76, 130)
    shape = stored.logos[0].width / stored.logos[0].height
    assert shape == pytest.approx(logo.width / logo.height, rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give it with --code"),
        (["--code", "ZZ00-0000 00"], "does not read as"),
        (["--code", "ZZ00-0000 00", "--pattern", "{999}"], "does not fit"),
        (["--pattern", "{99999999999}"], "phone number"),
        (["--name", "../../elsewhere"], "name must be"),
        (["--size", "76"], "like 76x130"),
        (["--logo-box", "1,2,3"], "a box is"),
    ],
)
def test_what_is_not_proven_writes_nothing(enrol, layout, tmp_path, arguments, cause):
    run = enrol(shot(layout, 0)[0], *arguments)
    assert run.exit_code
    assert cause in f"{run.exception} {run.output}"
    assert [path.name for path in tmp_path.iterdir()] == ["photo.png"]


def test_a_photo_with_no_label_is_refused(enrol):
    assert "no label" in str(enrol(np.full((600, 800), 60, np.uint8)).exception)
