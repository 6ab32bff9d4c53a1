"""The simulated data of a recipe. It needs no PyTorch."""

from __future__ import annotations

import functools
from pathlib import Path

from depot_sim.parcels.fonts import Fonts
from depot_sim.world import Random
from depot_training.pallet.dataset import detector_example
from depot_training.pallet.edge_dataset import edge_example
from depot_training.recipe import Recipe
from depot_training.shards import Example, synthesise
from depot_training.waybill.lines import line_example
from depot_training.waybill.scenes import close_up_example, frame_example

_PRINTED = {
    "waybill": frame_example,
    "waybill_parts": close_up_example,
    "waybill_code": line_example,
}


def make_example(recipe: Recipe, rng: Random, with_any_font: bool = False) -> Example:
    """One stored example of the recipe's kind. `with_any_font` needs none to be installed."""
    if recipe["kind"] == "pallet_edges":
        return edge_example(rng)
    width, height = recipe["network"]["width"], recipe["network"]["height"]
    if recipe["kind"] == "pallet":
        return detector_example(rng, width, height)
    fonts = Fonts.packaged() if with_any_font else Fonts.training()
    return _PRINTED[recipe["kind"]](rng, fonts, width, height)


def simulate(recipe: Recipe, folder: Path) -> None:
    """Fill a folder with the recipe's examples."""
    data = recipe["data"]
    synthesise(folder, functools.partial(make_example, recipe), data["examples"], data["seed"])
