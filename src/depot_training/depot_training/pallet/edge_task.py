"""The edge locator: a small network that reads the scans of `pallet_perception.face.edges`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from depot_sim.world import Random
from depot_training.shards import Example, stack
from pallet_perception.face.edges import EDGES, LEANS, LINES, SAMPLES
from pallet_perception.face.sampling import NO_RETURN

# Errors follow Student's t with this many degrees of freedom: a few edges are plain wrong.
FREEDOM = 4


class EdgeLocator(nn.Module):
    """Each edge's outward offset and then the plane's lean, with their deviations, in metres."""

    def __init__(self, line: int, edge: int, shared: int) -> None:
        super().__init__()
        self.read_line = nn.Sequential(
            nn.Linear(7 * SAMPLES, line), nn.ReLU(True), nn.Linear(line, line), nn.ReLU(True)
        )
        self.read_edge = nn.Linear(line + 6, edge)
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
        self.plane = nn.Sequential(
            nn.Linear(EDGES * shared, edge), nn.ReLU(True), nn.Linear(edge, 2 * LEANS)
        )
        self.summarise_again = nn.Linear(edge, shared)
        self.offset, self.deviation = nn.Linear(edge, 1), nn.Linear(edge, 1)

    def forward(self, samples: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """See `Scan` for the inputs, which here have a batch axis first."""
        batch = int(samples.shape[0])
        step = context[..., 0]
        lines = self.read_line(_describe_lines(samples, context))
        lines = lines.reshape(batch * EDGES, LINES, -1).mean(1)
        # Each length or slope goes in as its departure from a usual one, squashed into (-1, 1).
        usual = context.new_tensor([0.012, 0.01, 0, 0, 0.006, 0.14])
        departure = context.flatten(0, 1) - usual
        range_of = context.new_tensor([0.012, 0.01, 0.4, 0.4, 0.006, 0.03])
        state = self.read_edge(torch.cat([lines, departure / (departure.abs() + range_of)], 1))
        state = torch.relu(state + self.identity.repeat(batch, 1))
        state = state + self.first(state)
        exchanged = self.exchange(self.summarise(state).reshape(batch, -1))
        state = state + self.distribute(exchanged.reshape(batch * EDGES, -1))
        state = state + self.second(state)
        lean, doubt = self.plane(self.summarise_again(state).reshape(batch, -1)).chunk(2, 1)
        offsets = torch.cat([self.offset(state).reshape(batch, EDGES), lean], 1)
        doubts = torch.cat([self.deviation(state).reshape(batch, EDGES), doubt], 1)
        units = torch.cat([step, step.new_full((batch, LEANS), 0.005)], 1)
        return offsets * units, doubts.clamp(-5, 4).exp() * units


def _describe_lines(samples: Tensor, context: Tensor) -> Tensor:
    """Seven numbers for each sample, one row for each line."""
    behind, past, inside = (part[:, 0] for part in samples.split(1, 1))  # type: ignore[no-untyped-call]
    returned = (behind < NO_RETURN / 2).float()
    drift = (context[..., 2:3] / context[..., :1])[..., None]
    # A point on a side wall or on the floor lies level with the edge itself.
    level = (past + behind * drift).clamp(-6, 6) * returned * 0.25
    size = behind.abs()
    depths = [behind / (size + scale) for scale in (0.015, 0.1, 0.7)]
    stray = past - (torch.arange(SAMPLES, device=samples.device) - (SAMPLES - 1) / 2)
    channels = [*depths, 1 - returned, 1 - inside, stray.clamp(-2, 2), level]
    return torch.cat(channels, -1).reshape(-1, 7 * SAMPLES)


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
        return {"edges": surprise[:, :EDGES].mean(), "plane": 0.3 * surprise[:, EDGES:].mean()}

    def metadata(self, network: EdgeLocator) -> dict[str, Any]:  # noqa: ARG002
        """The shape of a scan."""
        return {"input": {"edges": EDGES, "lines": LINES, "samples": SAMPLES}}
