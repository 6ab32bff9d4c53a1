"""What the shared training and export need to know about one kind of model."""

from __future__ import annotations

from typing import Any, Protocol

from torch import Tensor, nn

from depot_sim.world import Random
from depot_training.shards import Example


class Task(Protocol):
    """One kind of model, at the size that a recipe's `network` section gives."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def build(self, examples: list[Example] | None) -> nn.Module:
        """A new network: fitted to the training examples, or blank, to take saved weights."""

    def batch(self, rng: Random, examples: list[Example]) -> Example:
        """Stored examples as the network's input and truth, augmented."""

    def losses(self, network: Any, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Each term of the loss, by name."""

    def metadata(self, network: Any) -> dict[str, Any]:
        """What the exported file says about its input and output."""
