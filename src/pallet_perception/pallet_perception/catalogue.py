"""Known pallet faces. They only put a name and a length to a face that was already measured."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from depot_core.errors import SettingsError
from depot_core.files import read_yaml
from depot_core.settings import suggest_name

FORMAT_VERSION = 1
SHIPPED_PATH = Path(__file__).with_name("catalogue.yaml")

# Wide enough for any pallet, and narrow enough to catch metres, centimetres and inches.
_RANGES_MM = {
    "length": (200, 10_000),
    "outer_block": (10, 1000),
    "centre_block": (10, 1000),
    "pocket_width": (100, 2000),
    "pocket_bottom": (0, 500),
    "pocket_top": (30, 500),
    "height": (30, 600),
}


@dataclass(frozen=True)
class Entry:
    """One entry face of a type of pallet, in metres. Heights are from the pallet's base."""

    name: str
    length: float
    """Along the forks."""
    outer_block: float
    centre_block: float
    pocket_width: float
    pocket_bottom: float
    pocket_top: float
    height: float


@dataclass(frozen=True)
class Catalogue:
    """The faces that can be named."""

    entries: tuple[Entry, ...]

    @classmethod
    def load(cls, extra_path: str = "") -> Catalogue:
        """The shipped faces and the user's, which replace shipped ones of the same name."""
        extra = _read_entries(Path(extra_path)) if extra_path else []
        replaced = {entry.name for entry in extra}
        shipped = [entry for entry in _read_entries(SHIPPED_PATH) if entry.name not in replaced]
        return cls((*shipped, *extra))

    def match(
        self,
        blocks: tuple[float | None, float],
        pocket_width: float,
        pocket_height: float | None,
        face_height: float | None,
        tolerance: float,
    ) -> Entry | None:
        """The closest face with every measure in tolerance, unless another name fits too.

        `blocks` is the outer and the centre block's width. None stands for not measured.
        """
        measured = (*blocks, pocket_width, pocket_height, face_height)
        fitting = []
        for entry in self.entries:
            listed = (
                entry.outer_block,
                entry.centre_block,
                entry.pocket_width,
                entry.pocket_top - entry.pocket_bottom,
                entry.height,
            )
            misses = [abs(seen - size) for seen, size in zip(measured, listed) if seen is not None]
            if all(miss <= tolerance for miss in misses):
                fitting.append((max(misses), entry))
        if len({entry.name for _, entry in fitting}) != 1:
            return None
        return min(fitting, key=lambda fit: fit[0])[1]


def _read_entries(path: Path) -> list[Entry]:
    content = read_yaml(path, SettingsError)
    if not isinstance(content, dict) or not isinstance(content.get("faces"), list):
        raise SettingsError(f"{path}: a catalogue needs 'format_version' and a list of 'faces'")
    if content.get("format_version") != FORMAT_VERSION:
        raise SettingsError(
            f"{path}: format_version is {content.get('format_version')!r}, "
            f"and this release reads {FORMAT_VERSION}"
        )
    faces = enumerate(content["faces"], start=1)
    return [_entry_at(f"{path}: face {number}", face) for number, face in faces]


def _entry_at(place: str, face: object) -> Entry:
    try:
        return _parse_entry(face)
    except SettingsError as error:
        name = f" ({face['name']})" if isinstance(face, dict) and "name" in face else ""
        raise SettingsError(f"{place}{name}: {error}") from None


def _parse_entry(face: object) -> Entry:
    keys = [field.name for field in dataclasses.fields(Entry)]
    if not isinstance(face, dict):
        raise SettingsError(f"expected {', '.join(keys)}, not {face!r}")
    for key in face:
        if key not in keys:
            raise SettingsError(f"unknown key '{key}'; {suggest_name(str(key), keys)}")
    missing = [key for key in keys if face.get(key) in (None, "")]
    if missing:
        raise SettingsError(f"it has no {', '.join(missing)}")
    if not isinstance(face["name"], str):
        raise SettingsError("the name must be text; put it in quotes")
    for key, (low, high) in _RANGES_MM.items():
        if type(face[key]) not in (int, float) or not low <= face[key] <= high:
            raise SettingsError(f"{key} must be {low} to {high} millimetres, not {face[key]!r}")
    if not face["pocket_bottom"] < face["pocket_top"] <= face["height"]:
        raise SettingsError("pocket_top must be above pocket_bottom and no more than height")
    return Entry(face["name"], **{key: face[key] / 1000 for key in _RANGES_MM})
