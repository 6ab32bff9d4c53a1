"""The simulated data of a recipe. It needs no PyTorch."""

from __future__ import annotations

from pathlib import Path

from depot_sim.world import Random
from depot_training.pallet.dataset import detector_example
from depot_training.pallet.edge_dataset import edge_example
from depot_training.recipe import Recipe
from depot_training.shards import Example, synthesise


def make_example(recipe: Recipe, rng: Random) -> Example:
    """One stored example of the recipe's kind."""
    if recipe["kind"] == "pallet_edges":
        return edge_example(rng)
    return detector_example(rng, recipe["network"]["width"], recipe["network"]["height"])


def simulate(recipe: Recipe, folder: Path) -> None:
    """Fill a folder with the recipe's examples."""
    data = recipe["data"]
    synthesise(folder, lambda rng: make_example(recipe, rng), data["examples"], data["seed"])
