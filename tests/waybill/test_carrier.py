from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from depot_core.errors import SettingsError
from depot_core.turned_box import TurnedBox
from waybill_sorter.carrier import Carrier, file_for, load_carriers, read_carrier, write_carrier

# Users have files like this one. It must never be rewritten.
FORMAT_1 = Path(__file__).with_name("data") / "carrier_format_1.yaml"


def png(pixels):
    return cv2.imencode(".png", pixels.astype(np.uint8))[1].tobytes()


def changed(path, layout=(), **entries):
    content = yaml.safe_load(FORMAT_1.read_bytes())
    content["layouts"][0].update(layout)
    path.write_text(yaml.safe_dump({**content, **entries}))
    return path


def test_a_format_1_file_opens_and_survives_being_written(tmp_path):
    write_carrier(tmp_path / "copy.yaml", read_carrier(FORMAT_1))
    for carrier in map(read_carrier, (FORMAT_1, tmp_path / "copy.yaml")):
        (layout,) = carrier.layouts
        assert (carrier.name, carrier.patterns) == ("飞鸽 Express", ("{AA99}-{999} {X9?9}",))
        assert (layout.size, layout.logos) == ((76, 130), (TurnedBox(15, 7, 24, 8),))
        assert (layout.barcode, layout.code) == (
            TurnedBox(38, 35, 60, 12),
            TurnedBox(38, 20, 64, 6),
        )
        assert layout.logo_picture.shape == (8, 24)
        assert np.count_nonzero(layout.logo_picture == 0) == 32


def test_a_folder_adds_carriers_and_extends_shipped_ones(tmp_path):
    changed(tmp_path / "new.YML")
    changed(tmp_path / "more.Yaml", name="YUNDA")
    changed(tmp_path / "layout_only.yaml", name="yunda", patterns=None)
    for ignored in ("notes.txt", "._new.yaml"):
        (tmp_path / ignored).write_bytes(b"\0\5")
    shipped = {carrier.name: carrier for carrier in load_carriers()}
    carriers = {carrier.name: carrier for carrier in load_carriers(tmp_path)}
    assert list(carriers) == [*shipped, "飞鸽 Express"]
    assert carriers["Yunda"].patterns == (*shipped["Yunda"].patterns, "{AA99}-{999} {X9?9}")
    assert len(carriers["Yunda"].layouts) == len(shipped["Yunda"].layouts) + 2


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2}, "has format 2"),
        ({"format_version": True}, "no format_version"),
        ({"pattern": []}, "did you mean 'patterns'"),
        ({"name": 7}, "name must be text"),
        ({"name": "=SUM(A1)"}, "name must be text"),
        ({"name": "../up"}, "name must be text"),
        ({"patterns": "{999}"}, "patterns must be a list"),
        ({"patterns": ["{999}"] * 33}, "at most 32"),
        ({"patterns": [{999: None}]}, "put it in quotes"),
        ({"patterns": ["[0-9]+"]}, "is no pattern"),
        ({"patterns": ["{999}-?{9999}-?{XXXX}"]}, "phone number"),
        ({"patterns": ["{汉汉汉?}"]}, "a name or an address"),
        ({"layouts": [3]}, "layout 1: expected the entries"),
        ({"layouts": [{}]}, "layout 1: it has no size"),
        ({"layout": {"size": [0.076, 0.13]}}, "millimetres"),
        ({"layout": {"size": [76, float("nan")]}}, "2 numbers"),
        ({"layout": {"logos": []}}, "logos is empty"),
        ({"layout": {"logos": [3, 3, 20, 8]}}, "each logo must be a list"),
        ({"layout": {"logos": [[3, 3, 60, 1]]}}, "times as long"),
        ({"layout": {"code": [3, 3, 0, 8]}}, "code must be"),
        ({"layout": {"barcode": [3, 300, 60, 8]}}, "on the label"),
        ({"layout": {"logo_picture": "logo.png"}}, "not a PNG"),
        ({"layout": {"logo_picture": png(np.eye(20))[:40]}}, "corrupt"),
        ({"layout": {"logo_picture": png(np.eye(300))}}, "the limit is"),
        ({"layout": {"logo_picture": png(np.ones((9, 9)))}}, "blank"),
    ],
)
def test_a_wrong_entry_is_named_with_its_file(tmp_path, changes, cause):
    with pytest.raises(SettingsError, match=f"bad.yaml: .*{cause}"):
        read_carrier(changed(tmp_path / "bad.yaml", **changes))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no format_version"),
        (b"- 1", "no format_version"),
        (b"a: [", "not valid YAML"),
        ("name: 韵达".encode("gbk"), "not valid YAML"),
        (b"- " * 2000, "nested too deeply"),
        (b"#" * 2**21, "larger than"),
    ],
    ids=range(6),
)
def test_a_file_of_another_kind_is_named(tmp_path, content, cause):
    (tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(SettingsError, match=f"bad.yaml.*{cause}"):
        load_carriers(tmp_path)


def test_a_damaged_file_opens_or_gives_a_named_error(tmp_path):
    rng, path, refused = np.random.default_rng(0), tmp_path / "a.yaml", 0
    for _ in range(200):
        content = bytearray(FORMAT_1.read_bytes())
        content[rng.integers(len(content))] = rng.choice(list(b" :-[]{}0e.~\n"))
        path.write_bytes(content)
        try:
            read_carrier(path)
        except SettingsError:
            refused += 1
    assert refused > 100


def test_a_folder_that_cannot_serve_is_named(tmp_path):
    for folder in (tmp_path / "missing", FORMAT_1):
        with pytest.raises(SettingsError, match="cannot read the carriers in"):
            load_carriers(folder)
    changed(tmp_path / "a.yaml", patterns=[])
    with pytest.raises(SettingsError, match="has no pattern"):
        load_carriers(tmp_path)
    for number in range(64):
        (tmp_path / f"{number}.yaml").touch()
    with pytest.raises(SettingsError, match="the limit is 64"):
        load_carriers(tmp_path)


def test_what_could_not_be_read_back_is_not_written(tmp_path):
    carrier = read_carrier(FORMAT_1)
    with pytest.raises(SettingsError, match="at most 16"):
        write_carrier(tmp_path / "a.yaml", replace(carrier, layouts=carrier.layouts * 17))
    assert not list(tmp_path.iterdir())


def test_each_carrier_keeps_to_a_file_of_its_own(tmp_path):
    write_carrier(tmp_path / "mine.yml", Carrier("Mine", ("{999}",)))
    write_carrier(file_for("A&B", tmp_path), Carrier("A&B", ("{999}",)))
    names = [file_for(name, tmp_path).name for name in ("MINE", "a&b", "A B", "飞鸽")]
    assert names == ["mine.yml", "a_b.yaml", "a_b_2.yaml", "飞鸽.yaml"]
