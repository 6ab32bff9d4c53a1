"""The code reader: a small convolutional network that spells a line, trained with CTC."""

from __future__ import annotations

from typing import Any, Sequence

import torch
from torch import Tensor, nn

from depot_sim.world import Random
from depot_training.shards import Example, stack
from depot_training.waybill.layers import conv, relit, standardised, uniform
from waybill_sorter.alphabet import ALPHABET


class CodeReader(nn.Module):
    """A column of probabilities for every four pixels of a strip."""

    def __init__(
        self, height: int, widths: Sequence[int], sequence: int, reaches: Sequence[int]
    ) -> None:
        super().__init__()
        stem, fine, middle, coarse = widths
        self.strokes = nn.Sequential(
            conv(1, stem, 5, 2), conv(stem, fine, 3), conv(fine, middle, 3, 2)
        )
        self.shapes = conv(middle, middle, 3)
        self.characters = nn.Sequential(
            conv(middle, coarse, 3, (2, 1)),
            conv(coarse, coarse, 3),
            nn.Conv2d(coarse, sequence, (height // 8, 1), bias=False),
            nn.BatchNorm2d(sequence),
            nn.ReLU(True),
        )
        # Whether a ring is an O or a zero shows only beside the line's other characters.
        self.context = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(sequence, sequence, (1, 3), 1, (0, reach), (1, reach), bias=False),
                nn.BatchNorm2d(sequence),
                nn.ReLU(True),
            )
            for reach in reaches
        )
        self.spell = nn.Conv2d(sequence, len(ALPHABET), 1)

    def logits(self, strips: Tensor) -> Tensor:
        """(batch, columns, alphabet)."""
        features = self.strokes(standardised(strips))
        features = self.characters(features + self.shapes(features))
        for layer in self.context:
            features = features + layer(features)
        spelled: Tensor = self.spell(features).flatten(2).transpose(1, 2).float()
        return spelled

    def forward(self, strips: Tensor) -> Tensor:
        return self.logits(strips).softmax(-1)


class ReaderTask:
    """See `Task`. An example's `text` is indices into the alphabet, padded with blanks."""

    inputs: tuple[str, ...] = ("image",)
    outputs: tuple[str, ...] = ("probabilities",)

    def __init__(self, width: int, height: int, **size: Any) -> None:
        self.width, self.height, self.size = width, height, size

    def build(self, examples: list[Example] | None) -> CodeReader:  # noqa: ARG002
        """Nothing in this network is set from the data."""
        return CodeReader(self.height, **self.size)

    def batch(self, rng: Random, examples: list[Example]) -> Example:  # noqa: ARG002
        """Augmentation waits until the batch is on the device."""
        return stack(examples)

    def losses(self, network: CodeReader, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        strips, text = batch["image"].float(), batch["text"].long()
        if network.training:
            with torch.autocast(strips.device.type, enabled=False):
                strips = _reshaped(relit(strips))
        columns = network.logits(strips).log_softmax(-1).transpose(0, 1)
        lengths = torch.full((len(text),), len(columns))
        surprise = nn.functional.ctc_loss(
            columns, text, lengths, (text > 0).sum(1), reduction="none", zero_infinity=True
        )
        return {"text": surprise.mean()}

    def metadata(self, network: CodeReader) -> dict[str, Any]:  # noqa: ARG002
        return {"input": {"width": self.width, "height": self.height}, "alphabet": ALPHABET}


def _reshaped(strips: Tensor) -> Tensor:
    """Most are bent by a pixel or so within each character, which makes fonts that do not exist."""
    count, height, width = strips.shape
    wobble = torch.randn(count, 2, 5, width // 9, device=strips.device)
    wobble = wobble * uniform(strips, -0.3, 0.75).clamp(min=0)[..., None]
    shift = nn.functional.interpolate(wobble, (height, width), mode="bilinear").permute(0, 2, 3, 1)
    unmoved = torch.eye(2, 3, device=strips.device)[None]
    grid = nn.functional.affine_grid(unmoved, [1, 1, height, width], False)
    grid = grid + shift * strips.new_tensor([2 / width, 2 / height])
    return nn.functional.grid_sample(strips[:, None], grid, "bilinear", "border", False)[:, 0]
