"""Anchor shapes, and boxes as offsets from anchors. Boxes are x0, y0, x1, y1 on the last axis."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from depot_core.arrays import Array
from depot_core.boxes import iou


def cluster_shapes(sizes: Array, count: int) -> Array:
    """`count` widths and heights by k-means with distance 1 - IoU, smallest first."""
    by_area = sizes[np.argsort(sizes.prod(1))]
    # Equal shares by area. Repeating leaves no share empty when there are very few boxes.
    shapes: Array = by_area.repeat(count, 0).reshape(count, -1, 2).mean(1)
    boxes = np.hstack([np.zeros_like(sizes), sizes])
    for _ in range(100):
        nearest = iou(boxes, np.hstack([np.zeros_like(shapes), shapes])).argmax(1)
        for index in np.unique(nearest):
            shapes[index] = sizes[nearest == index].mean(0)
    return shapes[np.argsort(shapes.prod(1))]


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Both as x, y on the last axis."""
    low, high = boxes[..., :2], boxes[..., 2:]
    return (low + high) * 0.5, high - low


def apply_offsets(centres: Tensor, sizes: Tensor, offsets: Tensor) -> Tensor:
    """Boxes from anchors: a shift in units of their size, then the log of a scale."""
    centres = centres + offsets[..., :2] * sizes * 0.25
    halves = sizes * 0.5 * torch.exp((offsets[..., 2:] * 0.5).clamp(-3, 3))
    return torch.cat([centres - halves, centres + halves], -1)


def box_iou(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union, broadcast over all but the last axis, with gradients."""
    ax0, ay0, ax1, ay1 = first.unbind(-1)
    bx0, by0, bx1, by1 = second.unbind(-1)
    across = torch.relu(torch.minimum(ax1, bx1) - torch.maximum(ax0, bx0))
    down = torch.relu(torch.minimum(ay1, by1) - torch.maximum(ay0, by0))
    shared = across * down
    return shared / ((ax1 - ax0) * (ay1 - ay0) + 1e-6 + (bx1 - bx0) * (by1 - by0) - shared)


def take(rows: Tensor, indices: Tensor) -> Tensor:
    """Rows (batch, n, c) at indices (batch, k), through the plain Gather that TensorRT has."""
    batch, count, channels = (int(side) for side in rows.shape)
    flat = indices + torch.arange(batch, device=rows.device)[:, None] * count
    return rows.reshape(-1, channels).index_select(0, flat.reshape(-1)).reshape(batch, -1, channels)
