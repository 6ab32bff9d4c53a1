"""The training loop that every network shares. It checkpoints, and resumes where it stopped."""

from __future__ import annotations

import io
import logging
import math
import pickle
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
import torch
from torch import Tensor, nn

from depot_core.errors import ModelError
from depot_core.files import write_atomically
from depot_sim.world import Random
from depot_training.shards import Example

LOG = logging.getLogger(__name__)
CHECKPOINT_VERSION = 1
SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True)
class Schedule:
    """The `training` section of a recipe. The rate warms up, holds, and then falls to zero."""

    optimiser: str
    """`sgd` or `adamw`."""
    rate: float
    momentum: float
    decay: float
    batch: int
    steps: int
    bfloat16: bool = False
    """Use it where the processor has it, which nearly doubles the speed."""
    frozen_steps: int = 0
    """For so many steps the network's `backbone` keeps the weights that it started from."""

    def rate_at(self, step: int) -> float:
        """The learning rate of a step."""
        progress = (step + 0.5) / self.steps
        return self.rate * min(progress / 0.02, 1, (1 - progress) / 0.6)


def train(
    network: nn.Module,
    next_batch: Callable[[Random], Example],
    losses_of: Callable[[dict[str, Tensor]], dict[str, Tensor]],
    schedule: Schedule,
    checkpoint: Path,
    recipe: dict[str, Any],
) -> None:
    """Train to the schedule's end, on CUDA if there is one. `recipe` is kept with the weights."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = _optimiser(network, schedule)
    use_bfloat16 = schedule.bfloat16 and _has_bfloat16(device)
    first = 0
    if checkpoint.exists():
        saved = load_checkpoint(checkpoint)
        network.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
        LOG.info("resuming at step %d", first)

    totals: dict[str, float] = defaultdict(float)
    since, since_step = time.monotonic(), first
    for step in range(first, schedule.steps):
        # Seeding by step makes a resumed run the same as an unbroken one.
        torch.manual_seed(step)
        if schedule.frozen_steps and step in (first, schedule.frozen_steps):
            is_free = step >= schedule.frozen_steps
            network.get_submodule("backbone").requires_grad_(is_free).train(is_free)
        arrays = next_batch(np.random.default_rng(step))
        batch = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        with torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16):
            losses = losses_of(batch)
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        norm = nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate_at(step)
        if math.isfinite(norm):
            optimiser.step()
        for name, loss in losses.items():
            totals[name] += loss.item()

        done = step + 1
        if done == schedule.steps or time.monotonic() - since > SECONDS_BETWEEN_CHECKPOINTS:
            state = {"weights": network.state_dict(), "optimiser": optimiser.state_dict()}
            save_checkpoint(checkpoint, {**state, "step": done, "recipe": recipe})
            means = ", ".join(
                f"{k} {total / (done - since_step):.3f}" for k, total in totals.items()
            )
            LOG.info("step %d of %d: %s", done, schedule.steps, means)
            totals, since, since_step = defaultdict(float), time.monotonic(), done
    network.cpu().eval()


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """Write a checkpoint whole or not at all."""
    content = io.BytesIO()
    torch.save({"format_version": CHECKPOINT_VERSION, **state}, content)
    write_atomically(path, content.getvalue())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint's content. Only tensors and plain data are read, so it cannot run code."""
    try:
        saved: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        version = saved["format_version"]
    except (OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
        raise ModelError(f"cannot read the checkpoint {path}: {error}") from error
    if version > CHECKPOINT_VERSION:
        raise ModelError(f"the checkpoint {path} has format {version}; upgrade Depot Vision")
    return saved


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": schedule.decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, schedule.rate, schedule.momentum)
    return torch.optim.AdamW(groups, schedule.rate, (schedule.momentum, 0.98), fused=True)
