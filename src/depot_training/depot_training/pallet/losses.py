"""What the detector is taught: where faces are centred, which proposals hit, and their corners."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from depot_training.anchors import box_iou, centre_and_size, take
from depot_training.pallet.dataset import IGNORED, TARGET
from depot_training.pallet.network import PalletDetector, Proposals

# A position is a face's centre above this closeness, background below the other, else ignored.
POSITIVE, NEGATIVE = 0.5, 0.2
JITTERED_REGIONS = 4


def detector_losses(network: PalletDetector, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each term of the loss, by name."""
    corners, labels = batch["corners"], batch["labels"]
    boxes = torch.cat([corners.amin(2), corners.amax(2)], -1)
    closeness = _closeness(network.centres, corners, boxes)
    to_target, owner = (closeness * (labels == TARGET)[:, None]).max(-1)
    positive = to_target > POSITIVE
    negative = (closeness * (labels >= IGNORED)[:, None]).amax(-1) < NEGATIVE

    proposals = network.propose(batch["depth"], batch["pixel_angles"], positive.float())
    losses = _proposal_losses(network, proposals, positive, negative, take(boxes, owner))
    if network.size.guided:
        losses["location"] = _focal(proposals.location_logits, positive, negative)
    with torch.no_grad():
        regions = torch.cat([network.select(proposals), _jittered(boxes, labels)], 1)
    return {**losses, **_head_losses(network, proposals.features, regions, boxes, corners, labels)}


def _closeness(positions: Tensor, corners: Tensor, boxes: Tensor) -> Tensor:
    """(batch, positions, faces): 1 at a face's centre, falling off with its size."""
    centres, sizes = centre_and_size(boxes)
    face_heights = (corners[:, :, 2:, 1] - corners[:, :, :2, 1]).mean(-1)
    # The floor keeps the nearest position positive for the smallest face.
    spread = torch.stack([sizes[..., 0] * 0.05, face_heights * 0.18], -1).clamp(min=2.5)
    across, down = (
        (positions[None, :, None, axis] - centres[:, None, :, axis]) / spread[:, None, :, axis]
        for axis in (0, 1)
    )
    return torch.exp(-0.5 * (across * across + down * down).clamp(max=30))


def _proposal_losses(
    network: PalletDetector, proposals: Proposals, positive: Tensor, negative: Tensor, truth: Tensor
) -> dict[str, Tensor]:
    positive, negative = (mask.gather(1, proposals.positions) for mask in (positive, negative))
    truth = take(truth, proposals.positions)[:, :, None]
    sizes = centre_and_size(truth)[1]
    shared = torch.minimum(sizes, network.shapes).prod(-1)
    fit = shared / (sizes.prod(-1) + network.shapes.prod(-1) - shared)
    fitting = positive[..., None] & (fit >= fit.amax(-1, keepdim=True).clamp(max=0.55))
    unfitting = negative[..., None] | (positive[..., None] & ~fitting & (fit < 0.4))
    truth = truth.expand_as(proposals.boxes)
    return {
        "anchor": _focal(proposals.logits, fitting, unfitting),
        "proposal": _box_loss(proposals.boxes[fitting], truth[fitting]),
    }


def _head_losses(
    network: PalletDetector,
    features: Tensor,
    regions: Tensor,
    boxes: Tensor,
    corners: Tensor,
    labels: Tensor,
) -> dict[str, Tensor]:
    overlap = box_iou(regions[:, :, None], boxes[:, None])
    to_target, owner = (overlap * (labels == TARGET)[:, None]).max(-1)
    to_any = (overlap * (labels >= IGNORED)[:, None]).amax(-1)
    logits, refined, found_corners = network.refine(features, regions)
    truth = take(boxes, owner)
    near = (to_target > 0.4) & (to_target >= to_any)
    # The score judges the box that comes out, so a poor one ranks below a good one.
    quality = box_iou(refined.detach(), truth)
    hit = near & (quality > 0.6)
    miss = (to_any < 0.4) | (near & (quality < 0.45))
    true_corners = take(corners.flatten(2), owner)[near].reshape(-1, 4, 2)
    face_height = (true_corners[:, 2:, 1] - true_corners[:, :2, 1]).mean(-1)
    scale = torch.stack([centre_and_size(truth[near])[1][:, 0] * 0.3, face_height], -1) + 2
    corner_error = ((found_corners[near] - true_corners) / scale[:, None]).abs()
    errors = functional.binary_cross_entropy_with_logits(logits, hit.float(), reduction="none")
    return {
        "score": errors[hit | miss].sum() / (hit.sum() + len(regions)),
        "box": _box_loss(refined[near], truth[near]),
        "corners": corner_error.sum() / (2 * near.sum() + 1),
    }


def _jittered(boxes: Tensor, labels: Tensor) -> Tensor:
    """Regions near true faces, which teach the head before any proposal is good."""
    chance = (labels == TARGET) + 1e-4
    chosen = take(boxes, torch.multinomial(chance, JITTERED_REGIONS, replacement=True))
    centres, sizes = centre_and_size(chosen)
    sizes = sizes.clamp(min=3)
    centres = centres + torch.randn_like(sizes) * sizes * sizes.new_tensor([0.07, 0.12])
    halves = sizes * torch.exp(torch.randn_like(sizes) * 0.13) / 2
    return torch.cat([centres - halves, centres + halves], -1)


def _focal(logits: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    errors = functional.binary_cross_entropy_with_logits(logits, positive.float(), reduction="none")
    weights = (positive.float() - logits.sigmoid()) ** 2 * (positive | negative)
    return (errors * weights).sum() / (positive.sum() + 1)


def _box_loss(found: Tensor, truth: Tensor) -> Tensor:
    sizes = centre_and_size(truth)[1].repeat(1, 2)
    errors = 1 - box_iou(found, truth) + ((found - truth).abs() / (sizes + 2)).mean(-1)
    return errors.sum() / (len(found) + 1)
