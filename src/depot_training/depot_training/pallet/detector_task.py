"""The pallet detector as a training task."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor

from depot_sim.world import Random
from depot_training.anchors import cluster_shapes
from depot_training.pallet.augment import augment
from depot_training.pallet.dataset import TARGET
from depot_training.pallet.losses import detector_losses
from depot_training.pallet.network import DetectorSize, PalletDetector
from depot_training.shards import Example, stack
from pallet_perception.result import CLASS_ID


class DetectorTask:
    """See `Task`."""

    inputs: tuple[str, ...] = ("depth", "pixel_angles")
    outputs: tuple[str, ...] = ("scores", "boxes", "corners")

    def __init__(self, **size: Any) -> None:
        self.size = DetectorSize(**size)

    def build(self, examples: list[Example] | None) -> PalletDetector:
        """Guided anchors take their shapes from the training boxes; plain ones from a ladder."""
        sides = np.geomspace(16, 64, (self.size.anchors + 1) // 2)
        ladder = [(side * k, side / k) for side in sides for k in (2**0.5, 8**0.5)]
        shapes = np.array(ladder[: self.size.anchors])
        if examples and self.size.guided:
            corners = np.concatenate([e["corners"][e["labels"] == TARGET] for e in examples])
            shapes = cluster_shapes(np.ptp(corners, axis=1), self.size.anchors)
        return PalletDetector(self.size, torch.from_numpy(shapes))

    def batch(self, rng: Random, examples: list[Example]) -> Example:
        """Augmented frames in metres."""
        return stack([augment(rng, example) for example in examples])

    def losses(self, network: PalletDetector, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The proposal network and the RoI head learn together."""
        return detector_losses(network, batch)

    def metadata(self, network: PalletDetector) -> dict[str, Any]:
        """Classes, input size and anchors."""
        return {
            "classes": [CLASS_ID],
            "input": {"width": self.size.width, "height": self.size.height},
            "anchors": network.shapes.tolist(),
        }
