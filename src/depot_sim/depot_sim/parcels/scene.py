"""Still pictures of parcels."""

from __future__ import annotations

import math

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.camera import Conditions, photograph
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import LabelTruth, PrintedLabel
from depot_sim.parcels.parcel import Parcel, lay, make_parcel
from depot_sim.parcels.surfaces import belt_surface
from depot_sim.world import Random


def one_label(
    rng: Random,
    fonts: Fonts,
    label: PrintedLabel,
    size: tuple[int, int],
    conditions: Conditions,
) -> tuple[Array, LabelTruth]:
    """A parcel on a belt at any angle, with its label wholly in view if there is room."""
    image = belt_surface(rng, *size)
    parcel = make_parcel(rng, fonts, label.px_per_mm, [label])
    reach = math.hypot(*label.ink.shape) / 2
    x, y = (side / 2 + rng.uniform(-1, 1) * max(side / 2 - reach, 0) for side in size)
    (truth,) = lay_by_label(image, parcel, x, y, rng.uniform(-math.pi, math.pi))
    glare_at = truth.line.centre + rng.normal(0, 20 * label.px_per_mm, 2)
    return photograph(rng, image, conditions, glare_at), truth


def lay_by_label(
    image: Array, parcel: Parcel, x: float, y: float, angle: float
) -> tuple[LabelTruth, ...]:
    """Like `lay`, but the place and the angle are those of the parcel's first label."""
    label = parcel.labels[0].box
    turn = angle - label.angle
    offset = (TurnedBox.around(parcel.mask).centre - label.centre) @ TurnedBox(
        0, 0, 1, 1, turn
    ).axes
    return lay(image, parcel, x + offset[0], y + offset[1], turn)
