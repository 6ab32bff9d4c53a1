import math

import pytest
import yaml

from depot_core.errors import SettingsError
from pallet_perception.catalogue import Catalogue

SHIPPED = Catalogue.load("")
OURS = {
    "name": "ours",
    "length": 1100,
    "outer_block": 190,
    "centre_block": 250,
    "pocket_width": 270,
    "pocket_bottom": 20,
    "pocket_top": 110,
    "height": 150,
}


def with_faces(tmp_path, *faces, version=1):
    path = tmp_path / "site.yaml"
    path.write_text(yaml.safe_dump({"format_version": version, "faces": list(faces)}))
    return Catalogue.load(str(path))


@pytest.mark.parametrize(
    ("measures", "name", "length"),
    [
        (((0.105, 0.14), 0.23, 0.1, 0.144), "epal1", 1.2),
        (((None, 0.145), 0.38, None, None), "epal1", 0.8),
        (((0.035, 0.035), 0.456, 0.089, None), "gma", 1.219),
        (((0.18, 0.2), 0.32, 0.09, 0.15), "plastic_three_runner", 1.0),
    ],
)
def test_shipped_faces_are_named(measures, name, length):
    entry = SHIPPED.match(*measures, tolerance=0.01)
    assert (entry.name, entry.length) == (name, length)


@pytest.mark.parametrize("wrong", range(5))
@pytest.mark.parametrize("error", [0.02, math.nan])
def test_one_measure_out_of_tolerance_gives_no_name(wrong, error):
    measures = [0.1, 0.145, 0.2275, 0.1, 0.144]
    measures[wrong] += error
    assert SHIPPED.match(tuple(measures[:2]), *measures[2:], tolerance=0.01) is None


def test_two_names_that_fit_give_none(tmp_path):
    catalogue = with_faces(tmp_path, OURS, {**OURS, "name": "taller", "height": 180})
    assert catalogue.match((0.19, 0.25), 0.27, 0.09, None, 0.01) is None
    assert catalogue.match((0.19, 0.25), 0.27, 0.09, 0.18, 0.01).name == "taller"


def test_the_closest_face_of_one_name_is_taken(tmp_path):
    catalogue = with_faces(tmp_path, OURS, {**OURS, "pocket_width": 276, "length": 900})
    assert catalogue.match((0.19, 0.25), 0.275, None, None, 0.01).length == 0.9


def test_a_users_name_replaces_the_shipped_one(tmp_path):
    entries = with_faces(tmp_path, {**OURS, "name": "epal1"}).entries
    assert [entry.length for entry in entries if entry.name == "epal1"] == [1.1]
    assert "gma" in {entry.name for entry in entries}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"height": 0.15}, "height must be 30 to 600 millimetres"),
        ({"length": "1,100"}, "length must be"),
        ({"center_block": 250}, "did you mean 'centre_block'"),
        ({"pocket_top": None}, "has no pocket_top"),
        ({"pocket_top": 160}, "no more than height"),
    ],
)
def test_a_bad_face_is_named_with_its_cause(tmp_path, change, cause):
    with pytest.raises(SettingsError, match=rf"site.yaml: face 2 \(ours\): .*{cause}"):
        with_faces(tmp_path, OURS, {**OURS, **change})


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="format_version is 2"):
        with_faces(tmp_path, OURS, version=2)
