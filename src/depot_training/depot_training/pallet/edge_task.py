"""The edge locator: a small network that reads the scans of `pallet_perception.face.edges`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from depot_sim.world import Random
from depot_training.shards import Example, stack
from pallet_perception.face.edges import EDGES, LINES, SAMPLES
from pallet_perception.face.sampling import NO_RETURN

# Errors follow Student's t with this many degrees of freedom: a few edges are plain wrong.
FREEDOM = 4


class EdgeLocator(nn.Module):
    """For each edge, its outward offset and that offset's deviation, both in metres."""

    def __init__(self, line: int, edge: int, shared: int) -> None:
        super().__init__()
        self.along_lines = nn.Sequential(
            nn.Conv2d(7, line, (1, 4), (1, 2), (0, 1)),
            nn.ReLU(True),
            nn.Conv2d(line, line, (1, 3), 1, (0, 1)),
            nn.ReLU(True),
        )
        self.from_lines = nn.Linear(line * SAMPLES // 2, edge)
        self.from_context = nn.Linear(6, edge)
        self.identity = nn.Parameter(torch.randn(EDGES, edge) * 0.1)
        self.first, self.second = (
            nn.Sequential(nn.Linear(edge, edge), nn.ReLU(True), nn.Linear(edge, edge))
            for _ in range(2)
        )
        # Edges tell of each other: the floor in a pocket shows where the blocks stand.
        self.summarise = nn.Linear(edge, shared)
        self.exchange = nn.Sequential(
            nn.Linear(EDGES * shared, edge), nn.ReLU(True), nn.Linear(edge, EDGES * shared)
        )
        self.distribute = nn.Linear(shared, edge)
        self.answer = nn.Linear(edge, SAMPLES + 2)

    def forward(self, samples: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """See `Scan` for the inputs, which here have a batch axis first."""
        batch = int(samples.shape[0])
        step = context[..., 0]
        centred = torch.arange(SAMPLES, device=samples.device) - (SAMPLES - 1) / 2
        lines = self.along_lines(self._channels(samples, context, centred))
        lines = nn.functional.avg_pool2d(lines, (LINES, 1)).permute(0, 2, 3, 1)
        # Lengths go in as logarithms near zero, and slopes as they are.
        is_length = context.new_tensor([1, 1, 0, 0, 1, 1])
        typical = context.new_tensor([0.012, 0.01, 1, 1, 0.006, 0.14])
        logs = torch.log(context.abs() / typical + 1e-3) * context.new_tensor([1, 1, 0, 0, 1, 4])
        described = self.from_context(logs + context * (2 - 2 * is_length))
        state = torch.relu(
            self.from_lines(lines.reshape(batch, EDGES, -1)) + described + self.identity
        )
        state = state + self.first(state)
        exchanged = self.exchange(self.summarise(state).reshape(batch, -1))
        state = state + self.distribute(exchanged.reshape(batch, EDGES, -1))
        state = state + self.second(state)
        answer = self.answer(state).float()
        offsets = (answer[..., :SAMPLES].softmax(-1) * centred).sum(-1) + answer[..., SAMPLES] * 0.2
        deviations = torch.exp(answer[..., SAMPLES + 1].clamp(-5, 4)) * 0.5
        return offsets * step, deviations * step + 1e-4

    def _channels(self, samples: Tensor, context: Tensor, centred: Tensor) -> Tensor:
        behind, past, inside = samples.unbind(1)
        returned = (behind < NO_RETURN / 2).float()
        drift = (context[..., 2] / context[..., 0])[..., None, None]
        # A point on a side wall or on the floor lies level with the edge itself.
        level = (past + behind * drift).clamp(-6, 6) * returned * 0.3
        size = behind.abs()
        depths = [behind / (size + scale) * 2 for scale in (0.015, 0.1, 0.7)]
        channels = [*depths, returned, inside, (past - centred).clamp(-2, 2) * 2, level]
        return torch.stack(channels, 1).reshape(int(samples.shape[0]), 7, EDGES * LINES, SAMPLES)


class EdgeTask:
    """See `Task`."""

    inputs: tuple[str, ...] = ("samples", "context")
    outputs: tuple[str, ...] = ("offsets", "deviations")

    def __init__(self, line: int, edge: int, shared: int) -> None:
        self.size = (line, edge, shared)

    def build(self, examples: list[Example] | None) -> EdgeLocator:  # noqa: ARG002
        """Nothing in this network is set from the data."""
        return EdgeLocator(*self.size)

    def batch(self, rng: Random, examples: list[Example]) -> Example:
        """One scan of each scene."""
        picks = rng.integers(len(examples[0]["offsets"]), size=len(examples))
        batch = stack([{k: v[pick] for k, v in e.items()} for e, pick in zip(examples, picks)])
        return {**batch, "samples": torch.from_numpy(batch["samples"]).float().numpy()}

    def losses(self, network: EdgeLocator, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The negative log likelihood of the true offsets."""
        offsets, deviations = network(batch["samples"], batch["context"])
        errors = (offsets - batch["offsets"]) / deviations
        surprise = torch.log(deviations * 1000) + (FREEDOM + 1) / 2 * torch.log1p(
            errors**2 / FREEDOM
        )
        return {"likelihood": surprise.mean()}

    def metadata(self, network: EdgeLocator) -> dict[str, Any]:  # noqa: ARG002
        """The shape of a scan."""
        return {"input": {"edges": EDGES, "lines": LINES, "samples": SAMPLES}}
