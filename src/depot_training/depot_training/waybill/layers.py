"""What the waybill networks share."""

from __future__ import annotations

import torch
from torch import Tensor, nn


def conv(
    before: int, after: int, kernel: int = 1, stride: int | tuple[int, int] = 1
) -> nn.Sequential:
    """With batch norm and ReLU, both of which ONNX Runtime folds into the convolution."""
    return nn.Sequential(
        nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(after),
        nn.ReLU(True),
    )


def standardised(images: Tensor) -> Tensor:
    """Grey levels (batch, height, width) as one channel that is the same at any exposure."""
    centred = images - images.mean((1, 2), keepdim=True)
    return (centred / (centred.abs().mean((1, 2), keepdim=True) + 3))[:, None]


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    """(batch, 1, 1): a number for each image."""
    return torch.rand(len(like), 1, 1, device=like.device) * (high - low) + low


def relit(images: Tensor) -> Tensor:
    """Another tone curve, exposure and noise, so that no stored example is seen twice alike."""
    toned = (images / 255) ** uniform(images, -0.45, 0.45).exp() * uniform(images, 170, 275)
    return (toned + torch.randn_like(toned) * uniform(images, 0, 1) ** 3 * 6).clamp(0, 255)
