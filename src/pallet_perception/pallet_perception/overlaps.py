"""One pose for each pallet, when several faces claim the same space."""

from __future__ import annotations

import math

from pallet_perception.result import Pallet


def one_face_each(pallets: list[Pallet]) -> list[Pallet]:
    """Drop repeats, and of a pallet's two visible sides the one that faces the camera less.

    `pallets` come best first.
    """
    kept: list[Pallet] = []
    for pallet in pallets:
        if not any(_overlap(other, pallet) for other in kept):
            kept.append(pallet)
    return [
        pallet
        for pallet in kept
        if not any(
            other.rotation[2, 0] > pallet.rotation[2, 0] and _share_a_corner(other, pallet)
            for other in kept
        )
    ]


def _overlap(first: Pallet, second: Pallet) -> bool:
    x, y, z = ((second.position - first.position) @ first.rotation).tolist()
    reach = _half_width(first) + _half_width(second)
    parallel = first.rotation[:, 0] @ second.rotation[:, 0] > 0.9
    return bool(parallel and abs(z) < 0.07 and abs(x) < 0.45 and abs(y) < 0.8 * reach)


def _share_a_corner(first: Pallet, second: Pallet) -> bool:
    if abs(first.rotation[:, 0] @ second.rotation[:, 0]) > 0.25:
        return False
    x, y, z = ((second.position - first.position) @ first.rotation).tolist()
    return abs(z) < 0.07 and math.hypot(x - _half_width(second), abs(y) - _half_width(first)) < 0.15


def _half_width(pallet: Pallet) -> float:
    return math.dist(pallet.outline[0], pallet.outline[1]) / 2
