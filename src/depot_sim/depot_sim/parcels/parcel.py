"""A carton or a bag from above, with its labels stuck on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Sequence

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from depot_sim.parcels import codes
from depot_sim.parcels.chance import log_uniform, smooth_field
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import LabelTruth, PrintedLabel
from depot_sim.parcels.lettering import Type
from depot_sim.parcels.sheet import Sheet
from depot_sim.parcels.surfaces import wrapping
from depot_sim.parcels.wear import Bend, paper_of
from depot_sim.world import Random


@dataclass(frozen=True)
class Parcel:
    """A cut-out: uint8 grey `picture`, and `mask`, which is 255 on the parcel."""

    picture: Array
    mask: Array
    labels: tuple[LabelTruth, ...] = ()


def make_parcel(
    rng: Random,
    fonts: Fonts,
    px_per_mm: float,
    labels: Sequence[PrintedLabel],
    widest_margin: float = 90,
    tilt: float = 0.015,
) -> Parcel:
    """Labels lie side by side, with up to `widest_margin` millimetres of parcel on each side."""
    sides = [max(label.ink.shape) for label in labels] or [130 * px_per_mm]
    left, top, right, bottom = rng.uniform(8, widest_margin, 4) * px_per_mm
    width, height = int(left + sum(sides) * 1.1 + right), int(top + max(sides) * 1.1 + bottom)
    picture, is_soft = wrapping(rng, width, height, px_per_mm)
    _decorate(rng, fonts, picture, px_per_mm)
    truths: list[LabelTruth] = []
    for label, side in zip(labels, sides):
        angle = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.06)
        stuck = as_stuck(rng, label, 0.5 if is_soft else 0.08, tilt)
        truths += lay(picture, stuck, left + side * 0.55, top + max(sides) * 0.55, angle)
        left += side * 1.1
    return Parcel(picture, _outline(rng, width, height, px_per_mm, is_soft), tuple(truths))


def as_stuck(rng: Random, label: PrintedLabel, waves: float, tilt: float) -> Parcel:
    """The label alone, worn and bent as `Bend` describes."""
    scale = label.px_per_mm
    paper = paper_of(rng, label.ink, scale, 0.25 + waves)
    border = math.ceil(3 * waves * scale + 3 * tilt * min(paper.shape)) + 2
    mask = np.pad(np.full(paper.shape, 255, np.uint8), border)
    picture = cv2.copyMakeBorder(cv2.convertScaleAbs(paper), *(border,) * 4, cv2.BORDER_REPLICATE)
    bend = Bend(rng, mask.shape[1], mask.shape[0], scale, waves * rng.uniform(0.3, 1.5), tilt)
    truth = label.truth.with_each_box(
        lambda box: TurnedBox.from_corners(bend.moved(box.corners + border))
    )
    return Parcel(bend.apply(picture, cv2.BORDER_REPLICATE), bend.apply(mask), (truth,))


def lay(image: Array, parcel: Parcel, x: float, y: float, angle: float) -> tuple[LabelTruth, ...]:
    """Draw it into a grey image, centred on (x, y). Returns its labels, as they lie there."""
    height, width = parcel.mask.shape
    place = TurnedBox(x, y, width, height, angle)
    to_image = place.from_patch(width, height)
    x0, y0, x1, y1 = np.clip(np.add(place.bounds, (0, 0, 2, 2)), 0, image.shape[::-1] * 2).astype(
        int
    )
    if x1 > x0 and y1 > y0:
        to_window, size = to_image - [[0, 0, x0], [0, 0, y0]], (int(x1 - x0), int(y1 - y0))
        cover = cv2.warpAffine(parcel.mask, to_window, size)
        picture = cv2.warpAffine(parcel.picture, to_window, size, borderMode=cv2.BORDER_REPLICATE)
        window = image[y0:y1, x0:x1]
        behind = cv2.multiply(window, 255 - cover, scale=1 / 255)
        window[:] = cv2.add(behind, cv2.multiply(picture, cover, scale=1 / 255))
    return tuple(truth.mapped(to_image) for truth in parcel.labels)


def _decorate(rng: Random, fonts: Fonts, picture: Array, px_per_mm: float) -> None:
    """Tape, and a shop's slogans."""
    if rng.random() < 0.45:
        return
    height, width = picture.shape
    sheet = Sheet(width / px_per_mm, height / px_per_mm, px_per_mm)
    for _ in range(rng.integers(5)):
        text = codes.small_print(rng) if rng.random() < 0.5 else codes.hanzi(rng, 2, 6)
        left, top = rng.random(2) * (sheet.width, sheet.height) - (30, 0)
        sheet.text(Type.random(rng, fonts), text, left, top, log_uniform(rng, 3, 35), sheet.width)
    if rng.random() < 0.5:
        tape = np.full((1, 1), rng.integers(40, 200), np.uint8)
        sheet.stamp(tape, 0, rng.uniform(0, sheet.height), sheet.width, rng.uniform(15, 50))
    tone = rng.uniform(0.2, 0.7) * (1 if picture[0, 0] < 70 else picture[0, 0] / -255)
    picture[:] = cv2.addWeighted(picture, 1, sheet.ink, tone, 0)


def _outline(rng: Random, width: int, height: int, px_per_mm: float, is_soft: bool) -> Array:
    steps = np.linspace(0, 1, 8, endpoint=False)[:, None]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
    edge = np.vstack([a + (b - a) * steps for a, b in zip(corners, np.roll(corners, -1, 0))])
    inward = np.sign((width / 2, height / 2) - edge)
    unevenness = np.abs(smooth_field(rng, 2, len(edge), 3)).clip(0, 2) * (3.5 if is_soft else 0.3)
    mask = np.zeros((height, width), np.uint8)
    points = edge + inward * (1 + unevenness * px_per_mm)
    cv2.fillPoly(mask, [points.astype(np.int32)], 255, cv2.LINE_AA)
    return mask
