"""Carriers as data: one YAML file each, with its patterns and the layouts of its labels."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.errors import SettingsError
from depot_core.files import read_yaml
from depot_core.turned_box import TurnedBox
from waybill_sorter.grammar import forms_of

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("carriers")


@dataclass(frozen=True)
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


def load_carriers(folder: str | Path = "") -> list[Carrier]:
    """The shipped carriers, and those that a user enrolled in `folder`."""
    paths = sorted(SHIPPED.glob("*.yaml"))
    if folder:
        paths += sorted(Path(folder).glob("*.yaml"))
    return [read_carrier(path) for path in paths]


def read_carrier(path: Path) -> Carrier:
    content: Any = read_yaml(path, SettingsError)
    for pattern in content["patterns"]:
        forms_of(pattern)
    layouts = tuple(_layout(layout) for layout in content.get("layouts", ()))
    return Carrier(content["name"], tuple(content["patterns"]), layouts)


def _layout(entry: dict[str, Any]) -> Layout:
    picture = cv2.imdecode(np.frombuffer(entry["logo_picture"], np.uint8), cv2.IMREAD_GRAYSCALE)
    logos = tuple(map(_box, entry["logos"]))
    return Layout(tuple(entry["size"]), logos, _box(entry["barcode"]), _box(entry["code"]), picture)


def _box(entry: list[float]) -> TurnedBox:
    left, top, width, height = entry
    return TurnedBox(left + width / 2, top + height / 2, width, height)
