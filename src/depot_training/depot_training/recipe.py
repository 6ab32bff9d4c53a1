"""A recipe says how a model is made: its network's size, its data and its schedule."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict

from depot_core.errors import SettingsError
from depot_core.files import read_yaml

Recipe = Dict[str, Any]
SHIPPED = Path(__file__).parent / "recipes"
KINDS = ("pallet", "pallet_edges", "waybill", "waybill_parts", "waybill_code")
SECTIONS = ("kind", "network", "data", "training")


def load_recipe(name: str) -> Recipe:
    """A shipped recipe by name, or a YAML file."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if name not in shipped and not Path(name).is_file():
        raise SettingsError(f"'{name}' is no file, and none of {', '.join(sorted(shipped))}")
    recipe = read_yaml(shipped.get(name, name), SettingsError)
    if not isinstance(recipe, dict) or set(recipe) != set(SECTIONS):
        raise SettingsError(f"the recipe {name} must have the sections {', '.join(SECTIONS)}")
    if recipe["kind"] not in KINDS:
        raise SettingsError(f"the kind in {name} must be one of {', '.join(KINDS)}")
    data = recipe["data"]
    if not isinstance(data, dict) or {type(data.get(key)) for key in ("examples", "seed")} != {int}:
        raise SettingsError(f"the data in {name} needs whole numbers for examples and seed")
    return recipe
