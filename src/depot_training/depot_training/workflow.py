"""From a recipe and its data to a checkpoint, and from a checkpoint to a model."""

from __future__ import annotations

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any, Callable

import numpy as np
import torch
from torch import nn

from depot_core.errors import ModelError, SettingsError
from depot_sim.world import Random
from depot_training.export import write_onnx
from depot_training.loop import Schedule, load_checkpoint, save_checkpoint, train
from depot_training.pallet.detector_task import DetectorTask
from depot_training.pallet.edge_task import EdgeTask
from depot_training.recipe import Recipe
from depot_training.shards import Example, load_split
from depot_training.simulate import make_example
from depot_training.task import Task
from depot_training.waybill.reader_task import ReaderTask
from depot_training.waybill.yolo_task import YoloTask

LOG = logging.getLogger(__name__)
TASKS: dict[str, Callable[..., Task]] = {
    "pallet": DetectorTask,
    "pallet_edges": EdgeTask,
    "waybill": YoloTask,
    "waybill_parts": YoloTask,
    "waybill_code": ReaderTask,
}


def train_recipe(recipe: Recipe, data: Path, checkpoint: Path, start: Path | None = None) -> None:
    """Train on a folder's training split, from scratch or from the weights in `start`."""
    task, schedule = _understand(recipe)
    if checkpoint.exists():
        saved = load_checkpoint(checkpoint)
        if saved["recipe"] != recipe or "optimiser" not in saved:
            raise SettingsError(f"{checkpoint} is no run of this recipe; choose another checkpoint")
    examples = load_split(data, "train")
    torch.manual_seed(0)
    network = task.build(examples)
    if schedule.frozen_steps and not (start or checkpoint.exists()):
        raise SettingsError("this recipe freezes a trained backbone at first: give --start")
    if start:
        _load_weights(network, load_checkpoint(start), start)

    def next_batch(rng: Random) -> Example:
        return task.batch(
            rng, [examples[i] for i in rng.integers(len(examples), size=schedule.batch)]
        )

    train(network, next_batch, lambda b: task.losses(network, b), schedule, checkpoint, recipe)
    del examples[:]  # the validation split needs the room
    losses = _mean_losses(task, network, load_split(data, "validation"), schedule.batch)
    LOG.info("validation: %s", ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items()))


def export_checkpoint(checkpoint: Path, model: Path) -> None:
    """Write the ONNX model, and beside it the weights to fine-tune from, as `.weights.pt`."""
    saved = load_checkpoint(checkpoint)
    recipe = saved["recipe"]
    task, _ = _understand(recipe)
    network = task.build(None)
    _load_weights(network, saved, checkpoint)
    rng = np.random.default_rng(0)
    batch = task.batch(rng, [make_example(recipe, rng, with_any_font=True)])
    inputs = {name: torch.from_numpy(batch[name]).float() for name in task.inputs}
    about = {"kind": recipe["kind"], "recipe": recipe, "steps": saved["step"]}
    write_onnx(network, inputs, task.outputs, {**about, **task.metadata(network)}, model)
    weights: dict[str, Any] = {key: saved[key] for key in ("weights", "recipe", "step")}
    save_checkpoint(model.with_suffix(".weights.pt"), weights)


def _mean_losses(
    task: Task, network: nn.Module, examples: list[Example], batch_size: int
) -> dict[str, float]:
    rng, starts = np.random.default_rng(0), range(0, len(examples), batch_size)
    means: dict[str, float] = defaultdict(float)
    with torch.no_grad():
        for start in starts:
            batch = task.batch(rng, examples[start : start + batch_size])
            tensors = {name: torch.from_numpy(array) for name, array in batch.items()}
            for name, loss in task.losses(network, tensors).items():
                means[name] += loss.item() / len(starts)
    return means


def _understand(recipe: Recipe) -> tuple[Task, Schedule]:
    try:
        return TASKS[recipe["kind"]](**recipe["network"]), Schedule(**recipe["training"])
    except TypeError as error:
        raise SettingsError(f"the recipe has a wrong or missing key: {error}") from error


def _load_weights(network: nn.Module, saved: dict[str, Any], path: Path) -> None:
    try:
        network.load_state_dict(saved["weights"])
    except RuntimeError as error:
        raise ModelError(f"the weights in {path} are for another network") from error
