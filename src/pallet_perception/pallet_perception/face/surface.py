"""The plane of a face, from the points that lie wholly on its blocks and deck."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from pallet_perception.face.algebra import middle, solve
from pallet_perception.face.layout import (
    CENTRE_HALF,
    HALF_WIDTH,
    HEIGHT,
    PITCH,
    POCKET_END,
    POCKET_TOP,
    ROLL,
    SAG,
    UNKNOWNS,
    YAW,
    Evidence,
    X,
    Y,
    Z,
)
from pallet_perception.face.sampling import (
    Crossings,
    NotAFace,
    Pixels,
    Plane,
    cross,
    read_pixels,
    whole,
)
from pallet_perception.face.sketch import Sketch

# A quiet camera needs few points, and more only cost time. The need grows with noise squared.
_POINTS_AT_5_MM, _FEWEST_POINTS, _MOST_POINTS = 1500, 1200, 20000
# Three blocks, then the deck, which on plastic pallets stands proud of tapered legs.
_ON_PLANE = np.array([0.02, 0.02, 0.02, 0.035])
_DECK_MARGIN = 0.6
_FITTED = np.array([X, PITCH, YAW, SAG])
_PATCHES = _LEAST_POINTS = 9


class Surface(NamedTuple):
    """What the points on a face say of its plane."""

    evidence: Evidence
    noise: float
    """The spread of the points about the plane."""
    distortion: float
    """The part of that spread which neighbours share, so that no number of points removes it."""
    block_support: list[float]
    """The share of each block's points in view that lie on the plane."""
    deck_support: float
    """The same for the deck, or 1 if it is too thin to have points of its own."""


def read_face(frame: DepthFrame, sketch: Sketch, values: Array) -> Pixels:
    """The pixels that cover a face, as (columns, rows) that follow its slant."""
    y, z, roll, half, height = values[[Y, Z, ROLL, HALF_WIDTH, HEIGHT]].tolist()
    ends = [[y + s * half, z + s * half * roll + top] for s in (1, -1) for top in (0, height)]
    corners = sketch.plane.in_image(frame.camera, np.array(ends)).tolist()
    (u0, u1, u2, u3), (bottom0, top0, bottom1, top1) = corners
    left, right = max(min(u0, u1), 0), min(max(u2, u3), frame.camera.width - 1)
    tall = max(bottom0 - top0, bottom1 - top1) + 1
    if right - left < 6 or not 2 < tall < 2 * frame.camera.height:
        raise NotAFace("too small in the image")
    wanted = min(max(_POINTS_AT_5_MM * (sketch.noise / 0.005) ** 2, _FEWEST_POINTS), _MOST_POINTS)
    thinning = max((right - left) * tall / wanted, 1)
    row_step = math.ceil(math.sqrt(thinning) - 0.3)
    columns = np.arange(round(left), right + 0.5, max(thinning / row_step, 1))
    slant = (top1 + bottom1 - top0 - bottom0) / (u2 + u3 - u0 - u1)
    tops = (top0 + bottom0 - tall) / 2 + (columns - (u0 + u1) / 2) * slant
    rows = whole(tops)[:, None] + np.arange(0, math.ceil(tall) + 1, row_step)
    return read_pixels(frame, whole(columns)[:, None].repeat(rows.shape[1], 1), rows)


def fit_surface(pixels: Pixels, sketch: Sketch, values: Array) -> Surface:
    """Fit the plane and its sag, and say how well the points know them."""
    rays = cross(pixels, Plane(sketch.plane.origin, sketch.plane.rotation))
    across, on_blocks, on_deck = _solid(rays, values, sketch)
    chosen = ((on_blocks | on_deck) & pixels.inside).ravel().nonzero()[0]
    if len(chosen) < _LEAST_POINTS:
        raise NotAFace("too few points on the face")
    behind, across = rays.behind.take(chosen), across.take(chosen)
    terms = np.empty((4, len(chosen)))
    terms[0], terms[1], terms[2] = 1, rays.z.take(chosen), -rays.y.take(chosen)
    terms[3] = 0.5 - (across / float(values[HALF_WIDTH])) ** 2

    sag = sketch.plane.sag
    prior = np.diag([1, 1 / 0.3**2, 1, 1 / (0.5 * sketch.noise + abs(sag)) ** 2])
    misses = behind - sag * (terms[3] + 0.5)
    noise = sketch.noise * 1.3 + 0.001
    for _ in range(2):
        weights = 1 / (1 + np.square(np.square(misses * (1 / (3 * noise)))))
        weighted = terms * weights
        information, pull = weighted.dot(terms.T), weighted.dot(behind)
        misses = behind - solve(information + prior * noise**2, pull).dot(terms)
        sizes = np.abs(misses)
        near = sizes[sizes < 6 * noise]
        if len(near) < _LEAST_POINTS:
            raise NotAFace("the face is not flat")
        noise = 1.48 * middle(near) + 0.0002

    variance = max(noise**2, _patch_variance(weights, misses))
    evidence = Evidence(np.zeros((UNKNOWNS, UNKNOWNS)), np.zeros(UNKNOWNS))
    evidence.information[_FITTED[:, None], _FITTED] = information / variance + prior
    evidence.pull[_FITTED] = pull / variance
    kept = weights * misses
    shared = float(kept[1:].dot(kept[:-1])) / (float(kept.dot(kept)) + 1e-12)
    distortion = noise * max(shared - 0.1 - 2 / math.sqrt(len(kept)), 0)
    support = _support(across, on_blocks.take(chosen), sizes, noise, values)
    return Surface(evidence, noise, distortion, *support)


def _solid(rays: Crossings, values: Array, sketch: Sketch) -> tuple[Array, Array, Array]:
    """Each ray's place across the face, and whether its whole pixel lies on a block or the deck."""
    pixel = sketch.pixel
    v = values.tolist()
    across = rays.y + (v[ROLL] * rays.z - v[Y])
    up = rays.z - (v[ROLL] * rays.y + v[Z])
    out = np.abs(across)

    def core(size: float, pixel_size: float) -> float:
        rounding = min(max(0.12 * size - 0.3 * pixel_size, 0), 0.008)  # where there is room
        return size / 2 - 0.6 * pixel_size - rounding

    outer, deck = v[HALF_WIDTH] - v[POCKET_END], v[HEIGHT] - v[POCKET_TOP]
    least = 0.5 * pixel[0]  # the nearest pixel to its middle, however thin a block is
    on_blocks = out < max(core(2 * v[CENTRE_HALF], pixel[0]), least)
    on_blocks |= np.abs(out - (v[POCKET_END] + outer / 2)) < max(core(outer, pixel[0]), least)
    on_blocks &= np.abs(up - v[HEIGHT] / 2) < core(v[HEIGHT], pixel[1])
    on_blocks &= up > min(1.5 * sketch.noise, 0.03)  # the floor smears into the foot of a block
    # A deck has the whole room behind both of its edges, so any blur spoils its outer pixels.
    on_deck = (
        np.abs(up - (v[POCKET_TOP] + deck / 2)) < core(deck, pixel[1]) - _DECK_MARGIN * pixel[1]
    )
    return across, on_blocks, on_deck & (out < v[POCKET_END])


def _patch_variance(weights: Array, misses: Array) -> float:
    """The variance that independent points would need, to stray as whole patches of these do.

    A real camera's errors are shared by neighbours, so counting points would promise too much.
    """
    starts = np.arange(_PATCHES) * len(weights) // _PATCHES
    sums, counts = np.add.reduceat(weights * misses, starts), np.add.reduceat(weights, starts)
    return float((sums * sums / (counts + 1e-6)).sum()) / (_PATCHES - 3)


def _support(
    across: Array, on_blocks: Array, misses: Array, noise: float, values: Array
) -> tuple[list[float], float]:
    between = float(values[CENTRE_HALF] + values[POCKET_END]) / 2
    part = np.where(on_blocks, (across < between).astype(np.intp) + (across < -between), 3)
    counts = np.bincount(part, minlength=4).tolist()
    near = np.bincount(part, misses < _ON_PLANE.take(part) + 3 * noise, 4).tolist()
    *blocks, deck = (some / max(count, 1) for some, count in zip(near, counts))
    return blocks, deck if counts[3] >= _LEAST_POINTS else 1.0
