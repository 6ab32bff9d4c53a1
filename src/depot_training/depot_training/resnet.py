"""A ResNet of any width and depth, with a feature pyramid."""

from __future__ import annotations

from typing import Sequence

from torch import Tensor, nn
from torch.nn import functional


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    """A convolution with batch normalisation."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class Residual(nn.Module):
    """A basic or a bottleneck block."""

    def __init__(self, inputs: int, outputs: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        inner = outputs // 4
        layers = (
            [conv(inputs, inner, 1), nn.ReLU(True), conv(inner, inner, 3, stride), nn.ReLU(True)]
            if bottleneck
            else [conv(inputs, outputs, 3, stride), nn.ReLU(True)]
        )
        last = conv(inner, outputs, 1) if bottleneck else conv(outputs, outputs)
        self.body = nn.Sequential(*layers, last)
        same = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if same else conv(inputs, outputs, 1, stride)

    def forward(self, features: Tensor) -> Tensor:
        """Add the block's correction to its input."""
        return functional.relu(self.body(features) + self.shortcut(features), inplace=True)


class ResNetPyramid(nn.Module):
    """Four stages, merged from the top down into one map at a quarter of the input's size."""

    stride = 4

    def __init__(
        self,
        inputs: int,
        stem: int,
        widths: Sequence[int],
        depths: Sequence[int],
        bottleneck: bool,
        outputs: int,
    ) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv(inputs, stem, 3, 2), nn.ReLU(True))
        self.stages = nn.ModuleList(
            nn.Sequential(
                Residual(before, width, 2, bottleneck),
                *(Residual(width, width, 1, bottleneck) for _ in range(depth - 1)),
            )
            for before, width, depth in zip([stem, *widths], widths, depths)
        )
        self.laterals = nn.ModuleList(nn.Conv2d(width, outputs, 1) for width in widths)
        # A 3x3 merge at the finest level would cost a fifth of the slim network.
        sizes = [3] * (len(widths) - 2) + [1]
        self.merges = nn.ModuleList(
            nn.Sequential(conv(outputs, outputs, size), nn.ReLU(True)) for size in sizes
        )

    def forward(self, image: Tensor) -> Tensor:
        """The finest level of the pyramid. The input's sides must be multiples of 32."""
        features, levels = self.stem(image), []
        for stage, lateral in zip(self.stages, self.laterals):
            features = stage(features)
            levels.append(lateral(features))
        merged: Tensor = levels.pop()
        for merge in self.merges:
            merged = merge(levels.pop() + functional.interpolate(merged, scale_factor=2.0))
        return merged
