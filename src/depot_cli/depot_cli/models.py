"""`depot synth`, `train` and `export`: from a recipe to a model."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

import logging
from pathlib import Path
from typing import Optional

import typer

from depot_cli.output import needing_extra, report_progress

_RECIPE = typer.Argument(
    ...,
    metavar="RECIPE",
    help="pallet, waybill or another shipped recipe, or a recipe's YAML file.",
    show_default=False,
)
_DATA = typer.Argument(..., metavar="DATA", help="The folder of examples.", show_default=False)
_CHECKPOINT = typer.Option(
    None, "--checkpoint", metavar="FILE", help="Where progress is kept; runs/RECIPE.pt unless set."
)
_START = typer.Option(None, "--start", metavar="FILE", help="Weights to start from.")
_TRAINED = typer.Argument(..., metavar="CHECKPOINT", show_default=False)
_MODEL = typer.Argument(..., metavar="MODEL", help="The ONNX file to write.", show_default=False)


def synth(recipe: str = _RECIPE, data: Path = _DATA) -> None:
    """Simulate a recipe's examples. Run it again to finish an interrupted run."""
    with needing_extra("sim"):
        from depot_training.recipe import load_recipe
        from depot_training.simulate import simulate

    simulate(load_recipe(recipe), data)


def train(
    recipe: str = _RECIPE,
    data: Path = _DATA,
    checkpoint: Optional[Path] = _CHECKPOINT,
    start: Optional[Path] = _START,
) -> None:
    """Train on simulated examples. Run it again to resume."""
    with needing_extra("train"):
        from depot_training.recipe import load_recipe
        from depot_training.workflow import train_recipe

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    checkpoint = checkpoint or Path("runs") / f"{Path(recipe).stem}.pt"
    train_recipe(load_recipe(recipe), data, checkpoint, start)
    report_progress(f"trained: {checkpoint}")


def export(checkpoint: Path = _TRAINED, model: Path = _MODEL) -> None:
    """Write a checkpoint as an ONNX model, with its weights beside it."""
    with needing_extra("train"):
        from depot_training.workflow import export_checkpoint

    export_checkpoint(checkpoint, model)
    report_progress(f"exported: {model}")
