"""Blocks and pockets along one row of a face."""

from __future__ import annotations

import numpy as np

from depot_core.arrays import Array
from pallet_perception.face.algebra import middle
from pallet_perception.face.sampling import NotAFace, Plane

# Samples lie at these shares of the detection's width from the left.
ALONG = np.linspace(-0.05, 1.05, 112)
FROM_MIDDLE = np.abs(ALONG - 0.5)
# What nearly every pallet has at each place along its face.
POCKET_LIKELY = (FROM_MIDDLE > 0.14) & (FROM_MIDDLE < 0.3)
CENTRE = np.flatnonzero(FROM_MIDDLE < 0.11)
END_SAMPLES = 17
_NARROWEST_POCKET = 0.1


def find_uprights(
    y: Array, slope_y: Array, behind: Array, inside: Array, plane: Plane, noise: float
) -> list[float]:
    """The y of the six upright edges: each pocket is the most open stretch between two blocks."""
    # Deep pockets can be told from the blocks even where those read badly.
    step = 0.012 + min(max(0.25 * middle(behind[POCKET_LIKELY]), 2.5 * noise), 6 * noise)
    is_open = (behind > step) & inside
    # Something in front hides the face there, and counts for neither side.
    openness = np.where(is_open, 1.0, np.where((behind < -3 * step) & inside, -0.02, -1.0))
    # A point on a block's side wall lies level with its edge, wherever its ray crossed the face.
    across = (y + slope_y * np.maximum(behind - 2 * noise, 0) * (behind < step)).tolist()
    half_step = plane.half_width * float(ALONG[1] - ALONG[0])

    # Start and end each search on a block, so that no pocket runs out past a thin one.
    near = np.abs(behind)
    centre = int(CENTRE[(near[CENTRE] + 0.2 * np.abs(y[CENTRE])).argmin()])
    near += 0.1 * np.abs(np.abs(y) - plane.half_width)
    first, last = (
        int(near[:END_SAMPLES].argmin()),
        len(y) - 1 - int(near[: -END_SAMPLES - 1 : -1].argmin()),
    )
    left, right = (
        [across[before] - half_step, across[after] + half_step]
        for before, after in (
            _most_open(openness, first, centre),
            _most_open(openness, centre, last),
        )
    )
    # An end that shows against something further off is surer than the detector's corner.
    flags = is_open.tobytes()
    beyond_left, beyond_right = flags.rfind(b"\1\1", 0, first), flags.find(b"\1\1", last)
    left_end = across[beyond_left + 2] + half_step if beyond_left >= 0 else plane.half_width
    right_end = across[beyond_right - 1] - half_step if beyond_right >= 0 else -plane.half_width

    _mirror_the_hidden(left, right, left_end + right_end, 0.035 + noise)
    middle_y = (sum(left) + sum(right)) / 4
    halves = left_end - middle_y, middle_y - right_end
    seen = [half for half, beyond in zip(halves, (beyond_left, beyond_right)) if beyond >= 0]
    half = min(seen or [sum(halves) / 2], key=lambda half: abs(half - plane.half_width))
    half = max(half, left[0] - middle_y + 0.02)
    return [middle_y + half, *left, *right, middle_y - half]


def _most_open(openness: Array, start: int, end: int) -> tuple[int, int]:
    """The samples just before and after the stretch with the greatest sum."""
    total = openness[start:end].cumsum()
    stop = int((total - np.minimum.accumulate(total)).argmax())
    return start + stop - int(total[stop::-1].argmin()), start + stop + 1


def _mirror_the_hidden(left: list[float], right: list[float], ends: float, slack: float) -> None:
    """If something hides part of one pocket, put its edges where the other's mirror image is."""
    narrow, wide = sorted((left, right), key=lambda pocket: pocket[0] - pocket[1])
    width = wide[0] - wide[1]
    if width < _NARROWEST_POCKET:
        raise NotAFace("no open pocket")
    if width - (narrow[0] - narrow[1]) > slack:
        # Each pair of edges sums to twice the centre. Keep an edge that agrees with the ends.
        pair = min(narrow[0] + wide[1], narrow[1] + wide[0], key=lambda pair: abs(pair - ends))
        pair = pair if abs(pair - ends) < 0.06 else ends
        narrow[:] = pair - wide[1], pair - wide[0]
