"""YOLOv4 for turned boxes: a CSPDarknet, spatial pyramid pooling, and a path aggregation neck."""

from __future__ import annotations

from typing import Sequence

import torch
from torch import Tensor, nn

from depot_training.anchors import take
from depot_training.waybill.layers import conv, standardised
from waybill_sorter.finder import CLASSES

STRIDES = (8, 16, 32)
# Each class has an anchor of its own in each cell, since a label's parts lie closer together than
# the cells do. Its width is so many times its height, and its area that of 4 by 4 cells.
ASPECTS = {"label": 0.6, "logo": 3.5, "barcode": 5.0, "line": 10.0}
FIELDS = 9
"""Objectness, centre, size, and the cosine and sine of twice the angle and of the angle."""


class CrossStage(nn.Module):
    """Half of the channels go through residual blocks, and the other half around them."""

    def __init__(self, before: int, after: int, depth: int) -> None:
        super().__init__()
        half = max(after // 32 * 16, 8)
        self.down = conv(before, after, 3, 2)
        self.through, self.around = conv(after, half), conv(after, half)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(half, half), conv(half, half, 3)) for _ in range(depth)
        )
        self.join = conv(2 * half, after)

    def forward(self, features: Tensor) -> Tensor:
        features = self.down(features)
        through = self.through(features)
        for block in self.blocks:
            through = through + block(through)
        joined: Tensor = self.join(torch.cat([through, self.around(features)], 1))
        return joined


class PyramidPooling(nn.Module):
    """Pools over 5, 9 and 13 cells, as three 5s in a row."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.narrow, self.join = conv(before, before // 2), conv(before * 2, after)
        self.pool = nn.MaxPool2d(5, 1, 2)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.narrow(features)]
        for _ in range(3):
            pooled.append(self.pool(pooled[-1]))
        joined: Tensor = self.join(torch.cat(pooled, 1))
        return joined


class Yolo(nn.Module):
    """`widths` and `depths` are the backbone's stages, and `neck` the widths at each stride."""

    cells: Tensor

    def __init__(
        self,
        width: int,
        height: int,
        stem: int,
        stem_stride: int,
        widths: Sequence[int],
        depths: Sequence[int],
        neck: Sequence[int],
        neck_depth: int,
        proposals: int,
    ) -> None:
        super().__init__()
        self.proposals = proposals
        stages = map(CrossStage, (stem, *widths), widths, depths)
        self.backbone = nn.Sequential(conv(1, stem, 3, stem_stride), *stages)
        fine, middle, coarse = neck

        def fuse(before: int, after: int) -> nn.Sequential:
            pairs = [(conv(after, after, 3), conv(after, after)) for _ in range(neck_depth)]
            return nn.Sequential(
                conv(before, after), *[layer for pair in pairs for layer in pair][:-1]
            )

        self.pooling = PyramidPooling(widths[-1], coarse)
        self.upward = nn.ModuleList([conv(coarse, middle), conv(middle, fine)])
        self.fuse_upward = nn.ModuleList(
            [fuse(middle + widths[-2], middle), fuse(fine + widths[-3], fine)]
        )
        self.downward = nn.ModuleList([conv(fine, fine, 3, 2), conv(middle, middle, 3, 2)])
        self.fuse_downward = nn.ModuleList(
            [fuse(fine + middle, middle), fuse(middle + coarse, coarse)]
        )
        self.heads = nn.ModuleList(nn.Conv2d(size, len(CLASSES) * FIELDS, 1) for size in neck)
        for name, bias in self.heads.named_parameters():
            if name.endswith("bias"):
                bias.data[::FIELDS] = -6
        self.register_buffer("cells", _cells(width, height), persistent=False)

    def predict(self, images: Tensor) -> Tensor:
        """Raw fields (batch, classes, cells, FIELDS)."""
        levels = [standardised(images)]
        for stage in self.backbone:
            levels.append(stage(levels[-1]))
        path = [self.pooling(levels[-1])]
        for narrow, fuse, level in zip(self.upward, self.fuse_upward, levels[-2::-1]):
            doubled = nn.functional.interpolate(narrow(path[-1]), scale_factor=2.0)
            path.append(fuse(torch.cat([doubled, level], 1)))
        outputs = [path[-1]]
        for halve, fuse, level in zip(self.downward, self.fuse_downward, path[-2::-1]):
            outputs.append(fuse(torch.cat([halve(outputs[-1]), level], 1)))
        shape = (int(images.shape[0]), len(CLASSES), FIELDS, -1)
        fields = [head(output).reshape(shape) for head, output in zip(self.heads, outputs)]
        return torch.cat(fields, 3).transpose(2, 3).float()

    def forward(self, images: Tensor) -> Tensor:
        """The best proposals of each class: score, x, y, width, height and the angle's fields."""
        raw = self.predict(images).flatten(0, 1)
        best = raw[..., 0].topk(self.proposals, 1).indices
        rows, cells = take(raw, best), take(self.cells.repeat(int(images.shape[0]), 1, 1), best)
        found = torch.cat([rows[..., :1].sigmoid(), *decode(rows, cells), rows[..., 5:]], -1)
        return found.reshape(-1, len(CLASSES), self.proposals, FIELDS)


def decode(rows: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """Centres and sizes in pixels."""
    centres = cells[..., :2] + (rows[..., 1:3].sigmoid() * 3 - 1.5) * cells[..., 2:3]
    return centres, rows[..., 3:5].clamp(-4, 4).exp() * cells[..., 3:]


def anchors() -> Tensor:
    """(strides, classes, 2): widths and heights."""
    shapes = torch.tensor([[ASPECTS[name] ** 0.5, ASPECTS[name] ** -0.5] for name in CLASSES])
    return torch.stack([shapes * 4 * stride for stride in STRIDES])


def _cells(width: int, height: int) -> Tensor:
    """(classes, cells, 5): each cell's centre, stride and anchor."""
    levels = []
    for stride, shapes in zip(STRIDES, anchors()):
        rows, columns = torch.arange(height // stride), torch.arange(width // stride)
        centres = (torch.cartesian_prod(rows, columns).flip(1) + 0.5) * stride - 0.5
        places = torch.cat([centres, torch.full_like(centres[:, :1], stride)], 1)
        levels.append(
            torch.stack([torch.cat([places, shape.expand(len(places), 2)], 1) for shape in shapes])
        )
    return torch.cat(levels, 1)
