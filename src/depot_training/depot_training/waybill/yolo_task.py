"""Training the YOLOv4: augmentation, which cells answer for a box, and the loss."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn

from depot_sim.world import Random
from depot_training.anchors import box_iou, take
from depot_training.shards import Example, stack
from depot_training.waybill.layers import relit, uniform
from depot_training.waybill.yolo import STRIDES, Yolo, anchors, decode
from waybill_sorter.finder import CLASSES

# The square roots of the areas that each stride answers for. They overlap.
_SIZES = ((0, 64), (48, 128), (96, math.inf))


class YoloTask:
    """See `Task`. An example's `boxes` are rows of class, x, y, width, height and angle."""

    inputs: tuple[str, ...] = ("image",)
    outputs: tuple[str, ...] = ("found",)

    def __init__(self, width: int, height: int, **size: Any) -> None:
        self.width, self.height, self.size = width, height, size

    def build(self, examples: list[Example] | None) -> Yolo:  # noqa: ARG002
        """Nothing in this network is set from the data."""
        return Yolo(self.width, self.height, **self.size)

    def batch(self, rng: Random, examples: list[Example]) -> Example:  # noqa: ARG002
        """Augmentation waits until the batch is on the device."""
        return stack(examples)

    def losses(self, network: Yolo, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        images, boxes = batch["image"].float(), batch["boxes"]
        with torch.autocast(images.device.type, enabled=False):
            if network.training:
                images, boxes = moved_about(relit(images), boxes)
        raw = network.predict(images).flatten(1, 2)
        with torch.autocast(images.device.type, enabled=False):
            index, counts = self._assign(boxes, network.cells.shape[1])
            truth = boxes.repeat_interleave(index.shape[1] // boxes.shape[1], 1)
            errors, overlap = _errors(take(raw, index), network.cells.flatten(0, 1)[index], truth)
            wanted = torch.zeros_like(raw[..., 0])
            wanted.scatter_reduce_(1, index, (0.4 + 0.6 * overlap) * counts, "amax")
            objectness = nn.functional.binary_cross_entropy_with_logits(
                raw[..., 0], wanted, reduction="sum"
            )
        total = counts.sum().clamp(min=1)
        return {
            "object": objectness / total,
            **{k: (e * counts).sum() / total for k, e in errors.items()},
        }

    def metadata(self, network: Yolo) -> dict[str, Any]:  # noqa: ARG002
        size = {"width": self.width, "height": self.height}
        return {"input": size, "classes": list(CLASSES), "anchors": anchors().round().tolist()}

    def _assign(self, boxes: Tensor, cells_per_class: int) -> tuple[Tensor, Tensor]:
        """For each box, the four nearest cells at each stride, and which of them count."""
        kind, centre = boxes[..., :1].long(), boxes[..., None, 1:3]
        size = (boxes[..., 3:4] * boxes[..., 4:5]).sqrt()
        corners = boxes.new_tensor([[0, 0], [1, 0], [0, 1], [1, 1]])
        indices, counts, first = [], [], 0
        for stride, (least, most) in zip(STRIDES, _SIZES):
            columns, rows = self.width // stride, self.height // stride
            x, y = (((centre + 0.5) / stride - 0.5).floor() + corners).long().unbind(-1)
            inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
            counts.append(inside & (kind >= 0) & (size >= least) & (size < most))
            indices.append((kind * cells_per_class + first + y * columns + x) * counts[-1])
            first += rows * columns
        return torch.cat(indices, -1).flatten(1), torch.cat(counts, -1).flatten(1).float()


def moved_about(images: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Turned by whole sides, and most are also turned, scaled and shifted a little."""
    _, height, width = images.shape
    sides = 4 if width == height else 2
    a_little = uniform(images, 0, 1) < 0.6
    angle = (
        uniform(images, 0, sides).floor() * math.tau / sides
        + uniform(images, -0.15, 0.15) * a_little
    )
    zoom = (uniform(images, -0.1, 0.2) * a_little).exp()
    shift = torch.cat([uniform(images, -12, 12), uniform(images, -12, 12)], 2).round()
    cos, sin = angle.cos(), angle.sin()
    turn = torch.cat([torch.cat([cos, sin], 2), torch.cat([-sin, cos], 2)], 1)
    half = images.new_tensor([width / 2, height / 2])
    back = turn / zoom
    to_source = torch.cat([back * half, -back @ shift.transpose(1, 2)], 2) / half[:, None]
    grid = nn.functional.affine_grid(to_source, [len(images), 1, height, width], False)
    moved = nn.functional.grid_sample(images[:, None], grid, align_corners=False)[:, 0]
    centres = (boxes[..., 1:3] + 0.5 - half) @ turn * zoom + shift + half - 0.5
    return moved, torch.cat(
        [boxes[..., :1], centres, boxes[..., 3:5] * zoom, boxes[..., 5:] + angle], 2
    )


def _errors(rows: Tensor, cells: Tensor, truth: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """Each loss, and the overlap, taken along the true box's own axes."""
    centres, sizes = decode(rows, cells)
    true_sizes, angle = truth[..., 3:5].clamp(min=1), truth[..., 5]
    dx, dy = (centres - truth[..., 1:3]).unbind(-1)
    cos, sin = angle.cos(), angle.sin()
    offsets = torch.stack([dx * cos + dy * sin, dy * cos - dx * sin], -1)
    found = torch.cat([offsets - sizes / 2, offsets + sizes / 2], -1)
    overlap = box_iou(found, torch.cat([-true_sizes / 2, true_sizes / 2], -1))
    # An end that is off by a line's height loses a character, however long the line.
    shortest = true_sizes.amin(-1, keepdim=True).clamp(min=4)
    edges = (offsets.abs() + (sizes - true_sizes).abs() / 2) / shortest
    axis = torch.stack([cos * cos - sin * sin, 2 * cos * sin], -1)
    axis_error = (rows[..., 5:7] - axis).abs().sum(-1)
    has_an_up = truth[..., 0] != CLASSES.index("barcode")
    up_error = (rows[..., 7:9] - torch.stack([cos, sin], -1)).square().sum(-1) * has_an_up
    errors = {
        "box": 2 * (1 - overlap) + edges.log1p().sum(-1),
        # The ends of a long line leave their strip at a degree or two.
        "axis": axis_error * (2 + 0.4 * true_sizes.amax(-1) / shortest[..., 0]),
        "up": up_error,
    }
    return errors, (overlap * (1 - axis_error).clamp(min=0)).detach()
