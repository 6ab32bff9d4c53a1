"""Faster R-CNN on depth, with guided anchors. Pixels count from the picture's top left edge."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from depot_training.anchors import apply_offsets, box_iou, centre_and_size, take
from depot_training.resnet import ResNetPyramid

# No return reads as a far background, which is what it most often is.
FAR = 12.0
POOLED_COLUMNS, POOLED_ROWS = 16, 6
# The pooled window in units of the proposal: what lies around a face says where it ends.
CONTEXT = (1.3, 1.6)
PROPOSAL_OVERLAP = 0.6


@dataclass(frozen=True)
class DetectorSize:
    """The `network` section of a recipe."""

    width: int
    height: int
    stem: int
    widths: Sequence[int]
    depths: Sequence[int]
    bottleneck: bool
    pyramid: int
    pooled: int
    """Channels that the RoI head pools."""
    head: int
    anchors: int
    proposals: int
    guided: bool = True
    """Off gives the plain proposal network: every position, and anchors on a fixed ladder."""


@dataclass
class Proposals:
    """What the proposal network made of a batch."""

    features: Tensor
    """(batch, rows, columns, channels)"""
    location_logits: Tensor
    """(batch, positions)"""
    positions: Tensor
    """(batch, kept): the positions that got anchors."""
    logits: Tensor
    """(batch, kept, anchors)"""
    boxes: Tensor
    """(batch, kept, anchors, 4)"""


def describe_depth(depth: Tensor, pixel_angles: Tensor) -> Tensor:
    """Four channels that mean the same for any camera: validity, pixel size and two slopes."""
    valid = (depth > 0).float()
    z = torch.maximum(depth, FAR - valid * FAR)
    # Zero where a pixel spans 15 mm. This has the shape of a logarithm at a tenth of the cost.
    typical = (0.015 / (pixel_angles[:, :1] * pixel_angles[:, 1:]).sqrt()).reshape(-1, 1, 1, 1)
    footprint = 2 - 4 * typical / (z + typical)
    steps = (
        functional.pad(z[..., 1:] - z[..., :-1], (1, 0)),
        functional.pad(z[..., 1:, :] - z[..., :-1, :], (0, 0, 1, 0)),
    )
    slopes = [step / (step.abs() + 0.06) for step in steps]
    return torch.cat([valid, footprint, *slopes], 1)


class PalletDetector(nn.Module):
    """Depth in; a score, a box and four corners out for each of a fixed number of proposals."""

    shapes: Tensor
    centres: Tensor

    def __init__(self, size: DetectorSize, anchor_shapes: Tensor) -> None:
        super().__init__()
        self.size = size
        self.backbone = ResNetPyramid(
            4, size.stem, size.widths, size.depths, size.bottleneck, size.pyramid
        )
        self.location = nn.Conv2d(size.pyramid, 1, 1)
        self.proposer = nn.Sequential(
            nn.Linear(size.pyramid, 2 * size.pyramid),
            nn.ReLU(True),
            nn.Linear(2 * size.pyramid, size.anchors * 5),
        )
        self.narrow = nn.Conv2d(size.pyramid, size.pooled, 1)
        self.head = nn.Sequential(
            nn.Linear(size.pooled * POOLED_COLUMNS * POOLED_ROWS, size.head),
            nn.BatchNorm1d(size.head),
            nn.ReLU(True),
            nn.Linear(size.head, size.head),
            nn.ReLU(True),
            nn.Linear(size.head, 1 + 4 + 8),
        )
        with torch.no_grad():  # nearly everything is background
            self.get_parameter("location.bias").fill_(-4.0)
            self.get_parameter("proposer.2.bias")[::5] = -4.0
        stride = self.backbone.stride
        ys, xs = (torch.arange(stride / 2, side, stride) for side in (size.height, size.width))
        self.register_buffer("centres", torch.cartesian_prod(ys, xs).flip(1), persistent=False)
        self.register_buffer("shapes", anchor_shapes.float())

    def forward(self, depth: Tensor, pixel_angles: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Scores (batch, n), boxes (batch, n, 4) and corners (batch, n, 4, 2)."""
        proposals = self.propose(depth, pixel_angles)
        logits, boxes, corners = self.refine(proposals.features, self.select(proposals))
        return logits.sigmoid(), boxes, corners

    def propose(self, depth: Tensor, pixel_angles: Tensor, keep: Tensor | None = None) -> Proposals:
        """Try anchors at the likeliest tenth of positions, and in training at `keep` too."""
        channels = describe_depth(depth, pixel_angles)
        if self.training:
            channels = channels.contiguous(memory_format=torch.channels_last)
        features = self.backbone(channels)
        location_logits = self.location(features).flatten(1).float()
        shared = self.narrow(features).permute(0, 2, 3, 1)
        features = features.permute(0, 2, 3, 1)
        count = len(self.centres)
        if self.size.guided:
            priority = location_logits if keep is None else location_logits + 100 * keep
            positions = priority.topk(count // 10).indices
        else:
            positions = torch.arange(count, device=depth.device).expand(len(depth), -1)
        raw = self.proposer(take(features.flatten(1, 2), positions).flatten(0, 1)).float()
        raw = raw.reshape(int(depth.shape[0]), -1, self.size.anchors, 5)
        boxes = apply_offsets(self.centres[positions][:, :, None], self.shapes, raw[..., 1:])
        return Proposals(shared, location_logits, positions, raw[..., 0], boxes)

    def select(self, proposals: Proposals) -> Tensor:
        """The best boxes that no better one overlaps, found with no loop so that it exports."""
        scores = proposals.logits.sigmoid()
        if self.size.guided:
            location = take(proposals.location_logits[..., None], proposals.positions)
            scores = scores * location.sigmoid()
        scores, anchor = scores.max(-1)
        first = torch.arange(int(scores.shape[1]), device=scores.device) * self.size.anchors
        boxes = take(proposals.boxes.flatten(1, 2), first + anchor)
        count = 4 * self.size.proposals
        scores, order = scores.topk(count)
        boxes = take(boxes, order)
        better = torch.arange(count)[:, None] < torch.arange(count)
        overlap = box_iou(boxes[:, :, None], boxes[:, None]) * better.float().to(boxes.device)
        repeated = (overlap.amax(1) > PROPOSAL_OVERLAP).float()
        return take(boxes, (scores - repeated).topk(self.size.proposals).indices)

    def refine(self, features: Tensor, regions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The RoI head: a logit, a better box and the corners for each region (batch, n, 4)."""
        centres, sizes = centre_and_size(regions)
        raw = self.head(self._pool(features, centres, sizes).flatten(0, 1)).float()
        raw = raw.reshape(int(regions.shape[0]), -1, 1 + 4 + 8)
        boxes = apply_offsets(centres, sizes, raw[..., 1:5])
        unit = raw.new_tensor([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
        offsets = raw[..., 5:].reshape(int(raw.shape[0]), -1, 4, 2) * 0.25 + unit
        return raw[..., 0], boxes, centres[:, :, None] + offsets * sizes[:, :, None]

    def _pool(self, features: Tensor, centres: Tensor, sizes: Tensor) -> Tensor:
        """Bilinear RoI pooling as two matrix products, which every runtime does quickly."""
        batch, rows, columns, channels = (int(side) for side in features.shape)

        def weights(axis: int, samples: int, cells: int) -> Tensor:
            spread = torch.linspace(-0.5, 0.5, samples, device=sizes.device) * CONTEXT[axis]
            at = centres[..., axis, None] + sizes[..., axis, None] * spread
            cell_centres = torch.arange(cells, device=sizes.device) + 0.5
            return torch.relu(1 - (at[..., None] / self.backbone.stride - cell_centres).abs())

        down, across = weights(1, POOLED_ROWS, rows), weights(0, POOLED_COLUMNS, columns)
        strips = down.flatten(1, 2) @ features.reshape(batch, rows, -1)
        strips = strips.reshape(batch, -1, POOLED_ROWS, columns, channels)
        return (across[:, :, None] @ strips).flatten(2)
