"""Carriers as data: one YAML file each, with its patterns and the layouts of its labels."""

from __future__ import annotations

import itertools
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Sequence

import cv2
import numpy as np
import yaml

from depot_core.arrays import Array
from depot_core.errors import FrameError, SettingsError
from depot_core.files import read_yaml, write_atomically
from depot_core.limits import ImageLimit
from depot_core.messages import decode_png
from depot_core.settings import check_entries
from depot_core.turned_box import TurnedBox
from waybill_sorter.grammar import forms_of

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("carriers")
LABEL_SIDES = (20, 400)
"""The least and the most millimetres."""
MOST_LOGOS = 4

_MOST_FILES, _MOST_FILE_BYTES = 64, 2**20
_MOST_PATTERNS, _MOST_LAYOUTS = 32, 16
_LONGEST_NAME = 40
_LOGO_LIMIT = ImageLimit(256 * 256, 256)
_PHONE_NUMBERS = ("13800138000", "138-0013-8000", "138 0013 8000", "010-12345678", "0755-12345678")


@dataclass(frozen=True, eq=False)
class Layout:
    """Where things stand on an upright label, in millimetres from its top left corner."""

    size: tuple[float, float]
    logos: tuple[TurnedBox, ...]
    barcode: TurnedBox
    code: TurnedBox
    logo_picture: Array
    """uint8, one channel, upright and cut to the logo's box."""


@dataclass(frozen=True)
class Carrier:
    """A carrier with no layout is known by its patterns alone."""

    name: str
    patterns: tuple[str, ...]
    layouts: tuple[Layout, ...] = ()

    def is_named(self, name: str) -> bool:
        """Whatever the case and the width of the letters."""
        return _folded(self.name) == _folded(name)


def load_carriers(folder: str | Path = "") -> list[Carrier]:
    """The shipped carriers, and those that a user enrolled in `folder`."""
    paths = files_in(SHIPPED) + (files_in(Path(folder)) if folder else [])
    return merged(map(read_carrier, paths))


def merged(carriers: Iterable[Carrier]) -> list[Carrier]:
    """One for each name: a later one adds its patterns and layouts to the first."""
    by_name: dict[str, Carrier] = {}
    for carrier in carriers:
        first = by_name.get(_folded(carrier.name), Carrier(carrier.name, ()))
        patterns = tuple(dict.fromkeys(first.patterns + carrier.patterns))
        by_name[_folded(carrier.name)] = Carrier(
            first.name, patterns, first.layouts + carrier.layouts
        )
    for carrier in by_name.values():
        if not carrier.patterns:
            raise SettingsError(f"the carrier '{carrier.name}' has no pattern in any file")
    return list(by_name.values())


def read_carrier(path: Path) -> Carrier:
    """What one file holds. Errors name the file."""
    if path.is_file() and path.stat().st_size > _MOST_FILE_BYTES:
        raise SettingsError(f"{path} is larger than {_MOST_FILE_BYTES:,} bytes")
    try:
        content = read_yaml(path, SettingsError)
    except RecursionError:
        raise SettingsError(f"{path} is nested too deeply") from None
    try:
        return _carrier(content)
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None


def write_carrier(path: Path, carrier: Carrier) -> None:
    """Write the whole file or nothing, and nothing that could not be read back."""
    content = {
        "format_version": FORMAT_VERSION,
        "name": carrier.name,
        "patterns": list(carrier.patterns),
        "layouts": [_entry(layout) for layout in carrier.layouts],
    }
    _carrier(content)
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True)
    write_atomically(path, text.encode("utf-8"))


def file_for(name: str, folder: Path) -> Path:
    """The file in `folder` that holds this carrier, or else an unused name for one."""
    paths = files_in(folder) if folder.exists() else []
    for path in paths:
        if read_carrier(path).is_named(name):
            return path
    if len(paths) >= _MOST_FILES:
        raise SettingsError(f"{folder} already has {_MOST_FILES} carrier files, which is the limit")
    stem = "_".join(re.findall(r"\w+", _folded(name)))[:_LONGEST_NAME]
    stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(path for stem in stems if not (path := folder / f"{stem}.yaml").exists())


def check_name(name: object) -> str:
    """It goes into messages, reports and routing tables."""
    is_plain = isinstance(name, str) and re.fullmatch(r"[^\W_](?:[\w&+.()' -]*[\w+.)])?", name)
    if not is_plain or len(str(name)) > _LONGEST_NAME:
        raise SettingsError(
            f"a carrier's name must be text of up to {_LONGEST_NAME} characters that starts with a "
            "letter or a digit, and holds no signs but spaces and & + . ( ) ' - _"
        )
    return str(name)


def check_pattern(pattern: object) -> str:
    """Whatever fits a pattern is published, so none may fit a name or a phone number."""
    if not isinstance(pattern, str):
        raise SettingsError("a pattern must be text: put it in quotes")
    for form in forms_of(pattern):
        if sum(symbol in "9AX" for symbol in form.symbols) < 3 or "9" not in form.symbols:
            raise SettingsError(
                f"the pattern '{pattern}' could fit a name or an address: "
                "it needs three digits or letters, one of them a 9"
            )
        if any(len(phone) == len(form.symbols) and form.allows(phone) for phone in _PHONE_NUMBERS):
            raise SettingsError(f"the pattern '{pattern}' could fit a phone number")
    return pattern


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def files_in(folder: Path) -> list[Path]:
    try:
        paths = sorted(
            path
            for path in folder.iterdir()
            if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
        )
    except OSError as error:
        raise SettingsError(f"cannot read the carriers in {folder}: {error.strerror}") from error
    if len(paths) > _MOST_FILES:
        raise SettingsError(f"{folder} has {len(paths)} carrier files; the limit is {_MOST_FILES}")
    return paths


def _carrier(content: Any) -> Carrier:
    version = content.get("format_version") if isinstance(content, dict) else None
    if type(version) is not int:
        raise SettingsError("it has no format_version, so it is no carrier's file")
    if version != FORMAT_VERSION:
        raise SettingsError(
            f"it has format {version}, and this release of Depot Vision reads format "
            f"{FORMAT_VERSION}"
        )
    _check_keys(content, ("format_version", "name"), ("patterns", "layouts"))
    patterns = tuple(map(check_pattern, _listed(content, "patterns", _MOST_PATTERNS)))
    layouts = []
    for number, entry in enumerate(_listed(content, "layouts", _MOST_LAYOUTS), 1):
        try:
            layouts.append(_layout(entry))
        except SettingsError as error:
            raise SettingsError(f"layout {number}: {error}") from None
    return Carrier(check_name(content["name"]), patterns, tuple(layouts))


def _layout(entry: Any) -> Layout:
    _check_keys(entry, ("size", "logos", "barcode", "code", "logo_picture"))
    width, height = size = _numbers(entry["size"], "size", 2)
    if not all(LABEL_SIDES[0] <= side <= LABEL_SIDES[1] for side in size):
        raise SettingsError("size must be in millimetres, from {} to {}".format(*LABEL_SIDES))
    logos = tuple(_box(box, "each logo", size) for box in _listed(entry, "logos", MOST_LOGOS))
    if not logos:
        raise SettingsError("logos is empty")
    barcode, code = (_box(entry[key], key, size) for key in ("barcode", "code"))
    if max(logos[0].width / logos[0].height, logos[0].height / logos[0].width) > 12:
        raise SettingsError("a logo may be at most 12 times as long as it is broad")
    return Layout((width, height), logos, barcode, code, _picture(entry["logo_picture"]))


def _check_keys(entry: Any, required: Sequence[str], optional: Sequence[str] = ()) -> None:
    if not isinstance(entry, dict):
        raise SettingsError(f"expected the entries {', '.join(required)}")
    check_entries(entry, [*required, *optional], required, SettingsError)


def _listed(entry: dict[str, Any], key: str, most: int) -> list[Any]:
    values = [] if entry.get(key) is None else entry[key]
    if not isinstance(values, list) or len(values) > most:
        raise SettingsError(f"{key} must be a list of at most {most}")
    return values


def _numbers(values: Any, name: str, count: int) -> list[float]:
    is_list = isinstance(values, list) and len(values) == count
    if not is_list or not all(type(value) in (int, float) and abs(value) < 1e6 for value in values):
        raise SettingsError(f"{name} must be a list of {count} numbers")
    return list(values)


def _box(values: Any, name: str, size: Sequence[float]) -> TurnedBox:
    left, top, width, height = _numbers(values, name, 4)
    box = TurnedBox(left + width / 2, top + height / 2, width, height)
    if min(width, height) < 1 or not (0 < box.x < size[0] and 0 < box.y < size[1]):
        raise SettingsError(f"{name} must be left, top, width and height in mm, on the label")
    return box


def _picture(content: Any) -> Array:
    try:
        picture = decode_png(content if isinstance(content, bytes) else b"", _LOGO_LIMIT)
    except FrameError as error:
        raise SettingsError(f"logo_picture: {error}") from None
    if picture.ndim != 2 or picture.dtype != np.uint8 or picture.min() == picture.max():
        raise SettingsError("logo_picture must be 8-bit grey, and not blank")
    return picture


def _entry(layout: Layout) -> dict[str, Any]:
    return {
        "size": _rounded(layout.size),
        "logos": [_edges(logo) for logo in layout.logos],
        "barcode": _edges(layout.barcode),
        "code": _edges(layout.code),
        "logo_picture": cv2.imencode(".png", layout.logo_picture)[1].tobytes(),
    }


def _edges(box: TurnedBox) -> list[float]:
    return _rounded((box.x - box.width / 2, box.y - box.height / 2, box.width, box.height))


def _rounded(millimetres: Iterable[float]) -> list[float]:
    return [round(float(value), 2) for value in millimetres]
