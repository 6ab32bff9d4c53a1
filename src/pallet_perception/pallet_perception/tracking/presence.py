"""Whether a pallet that was not detected is still there."""

from __future__ import annotations

import math
from typing import Iterable

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.points import probe, transformed
from depot_core.transforms import inverse
from pallet_perception.forks import TineMask
from pallet_perception.tracking.shape import Shape
from pallet_perception.tracking.track import Sighting, Track

# Every pallet is at least this long.
_DEPTH = 0.6
# No probe is further than this from its pallet's origin.
_RADIUS = 1.0
# In shares of that depth, of the half width and of the height.
_FACE = [(0, y, z) for y in np.linspace(-0.95, 0.95, 21) for z in (0.35, 0.55, 0.75, 0.92)]
_DECK = [(x, y, 1) for x in np.linspace(0.1, 0.9, 7) for y in np.linspace(-0.8, 0.8, 9)]
_PROBES = np.array(_FACE + _DECK).T
_IS_FACE = _PROBES[0] == 0
_INSIDE = np.array([(x, y, 0.5) for x in (0.2, 0.8) for y in (-0.75, 0, 0.75)]).T
_MARGIN = 0.04
# Lower points are the floor, or whatever else the pallet stands on.
_ABOVE_THE_BASE = 0.035
# Nearer than this, many cameras return nothing from anything.
BLIND_RANGE = 0.5
_LEAST_PASSES = 12
# Even a stringer pallet seen straight through its pockets stops twice as many.
_MOST_HITS_PER_PASS = 0.08


def is_seen_through(track: Track, frame: DepthFrame, camera: Array, mask: TineMask | None) -> bool:
    """Whether rays pass where the pallet should be, and hardly any stop there."""
    to_optical = inverse(camera) @ track.pose
    if _is_far_out_of_view(to_optical, frame):
        return False
    expected = transformed(to_optical, _scaled(_PROBES, track.shape))
    seen = probe(frame, expected)
    if np.count_nonzero(seen.in_view) < _LEAST_PASSES:
        return False
    usable = seen.in_view if mask is None else seen.in_view & ~mask.covers(seen.rays, seen.depth)
    points = transformed(inverse(to_optical), seen.rays * seen.depth)
    hits = (seen.depth > 0) & track.shape.body(_DEPTH).grown(_MARGIN).holds(points)
    hits &= points[2] > _ABOVE_THE_BASE
    # A face returned light before, so darkness counts. A deck at a glancing angle may never have.
    dark = (seen.depth == 0) & _IS_FACE & (expected[2] > BLIND_RANGE)
    passes = np.count_nonzero(usable & ~hits & (dark | (seen.depth > expected[2])))
    # A load hides most of a deck, and a chink in it may line up with one between the boards.
    enough = max(_LEAST_PASSES, int(usable.sum()) // 2)
    return bool(
        passes >= enough and np.count_nonzero(usable & hits) <= _MOST_HITS_PER_PASS * passes
    )


def is_displaced(track: Track, sightings: Iterable[Sighting]) -> bool:
    """Whether another face stands in its space, as when the pallet has been shoved."""
    body, place = track.shape.body(_DEPTH), track.pose[:3, 3].tolist()
    return any(
        body.holds(
            transformed(inverse(track.pose) @ pose, _scaled(_INSIDE, Shape.of(pallet)))
        ).any()
        for pallet, pose, _ in sightings
        if math.dist(pose[:3, 3].tolist(), place) < 2 * _RADIUS
    )


def _is_far_out_of_view(to_optical: Array, frame: DepthFrame) -> bool:
    """Most remembered pallets are, and this spares their probes."""
    (x, y, z), camera = to_optical[:3, 3].tolist(), frame.camera
    across = max(camera.cx, camera.width - camera.cx) / camera.fx
    down = max(camera.cy, camera.height - camera.cy) / camera.fy
    return bool(
        abs(x) - _RADIUS > across * (z + _RADIUS) or abs(y) - _RADIUS > down * (z + _RADIUS)
    )


def _scaled(shares: Array, shape: Shape) -> Array:
    return np.asarray(shares * np.array([[_DEPTH], [shape.half_width], [shape.height]]))
