"""A first plane and layout, from a few rows of points through the blocks and pockets."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from pallet_perception.face.algebra import middle, middle_row, solve
from pallet_perception.face.profile import (
    ALONG,
    CENTRE,
    END_SAMPLES,
    FROM_MIDDLE,
    POCKET_LIKELY,
    find_uprights,
)
from pallet_perception.face.sampling import (
    UP_WHEN_LEVEL,
    NotAFace,
    Pixels,
    Plane,
    cross,
    read_pixels,
    whole,
)


class Sketch(NamedTuple):
    """A face to within a pixel or two."""

    plane: Plane
    uprights: list[float]
    """The y of the six upright edges, from the left end to the right end."""
    height: float
    noise: float
    """The spread of the blocks' points about the plane."""
    jitter: float
    """Their spread from row to row, which a thin block's side walls do not add to."""
    pixel: tuple[float, float]
    """The width and height of a pixel on the face."""


# Rows of samples lie at these shares of the detection's height.
_HEIGHTS = np.array([0.24, 0.36, 0.48, 0.6, 0.72])[:, None]
_CORNER_WEIGHTS = np.array(
    [
        (1 - ALONG) * _HEIGHTS,
        ALONG * _HEIGHTS,
        ALONG * (1 - _HEIGHTS),
        (1 - ALONG) * (1 - _HEIGHTS),
    ]
).reshape(4, -1)
_COLUMNS = np.tile(np.arange(len(ALONG)), len(_HEIGHTS))
_ARCH = np.maximum(1 - (2 * FROM_MIDDLE) ** 2, 0).astype(np.float32)
_ON_FACE = FROM_MIDDLE < 0.5
_BLOCK_LIKELY = np.where(FROM_MIDDLE > 0.38, 1.0, np.where(FROM_MIDDLE < 0.08, 0.7, 0.0))
_VOTES = np.array(
    [
        _BLOCK_LIKELY - 0.2 * POCKET_LIKELY,
        ALONG < 0.15,
        ALONG > 0.85,
        0.6 * POCKET_LIKELY,
        -1.0 * _ON_FACE,
    ],
    np.float32,
)
_END_CANDIDATES = np.array([0, 3, 5, 6, 7, 9, 12, END_SAMPLES - 1])
_NEAR_AN_END = 7
_GREATEST_SAG = 0.14


def sketch_face(frame: DepthFrame, corners: Array) -> Sketch:
    """Find the plane of the blocks within a detection's corners, and the pockets between them."""
    columns, rows = whole(corners.T.dot(_CORNER_WEIGHTS)).reshape(2, len(_HEIGHTS), -1)
    pixels = read_pixels(frame, columns, rows)
    nearness = (pixels.depth > 0) / np.maximum(pixels.depth, 1e-3)
    # Inverse depth is linear across a plane. The median of three rows ignores stray pixels.
    line, tolerance = _block_line(middle_row(*nearness[1:4]), pixels.inside[2])
    normal, sag, noise = _block_plane(pixels, nearness, line, tolerance, frame.up)
    plane, height = _frame_of(frame, corners, normal, sag)

    rays = cross(pixels, plane)
    behind = middle_row(*rays.behind[1:4])
    uprights = find_uprights(rays.y[2], rays.slope_y[2], behind, pixels.inside[2], plane, noise)
    changes = np.abs(rays.behind[3] - rays.behind[0])[np.abs(behind) < 2 * noise]
    jitter = min(noise, 0.001 + 1.4 * middle(changes)) if len(changes) else noise
    distance = float(plane.origin.dot(plane.rotation[:, 0]))
    reach = float(plane.origin[2]) ** 2 / distance
    pixel = (reach / frame.camera.fx, float(plane.origin[2]) / frame.camera.fy / _facing(plane))
    return Sketch(plane, uprights, height, noise, jitter, pixel)


def _facing(plane: Plane) -> float:
    """The cosine of the angle at which the camera looks down or up at the face."""
    sine = float(plane.origin.dot(plane.rotation[:, 2])) / math.sqrt(plane.origin.dot(plane.origin))
    return math.sqrt(max(1 - sine * sine, 0.1))


def _block_line(nearness: Array, inside: Array) -> tuple[Array, float]:
    """The inverse depth of the blocks along the face, and how closely points keep to it.

    Each line between a point near one end and a point near the other is tried. The best has blocks
    on it, pockets behind it, and nothing in front.
    """
    seen = inside.nonzero()[0]
    both_ends_cut = not (inside[_NEAR_AN_END] or inside[-1 - _NEAR_AN_END])
    if both_ends_cut or len(seen) < 0.7 * len(inside):
        raise NotAFace("cut by the image edge")
    left, right = seen[_END_CANDIDATES], seen[-1 - _END_CANDIDATES]
    left, right = left[nearness[left] > 0, None], right[nearness[right] > 0]
    if not (len(left) and len(right)):
        raise NotAFace("an outer block returns no light")
    rise = (nearness[right] - nearness[left]) / (right - left).astype(np.float32)
    steps = np.arange(len(nearness), dtype=np.float32) - left[..., None].astype(np.float32)
    lines = (nearness[left][..., None] + rise[..., None] * steps).reshape(-1, len(nearness))
    lines = np.maximum(lines, 0.02)
    distance = 1 / lines[:, len(nearness) // 2, None]
    tolerances = 0.015 + 0.006 * distance
    behind = (lines - nearness) / (lines * lines * tolerances)
    on, on_left, on_right, back, front = _VOTES * inside
    closeness = np.maximum(1 - np.abs(behind), 0)
    votes = closeness.dot(on) + 1.5 * np.minimum(closeness.dot(on_left), closeness.dot(on_right))
    is_behind, is_in_front = (behind > 1).astype(np.float32), (behind < -1.5).astype(np.float32)
    votes += is_behind.dot(back) + is_in_front.dot(front)
    best = int(votes.argmax())
    line, tolerance = lines[best], float(tolerances[best, 0])

    pockets = middle(behind[best, POCKET_LIKELY]) * tolerance
    deepest = min(max(0.6 * pockets, tolerance), _GREATEST_SAG + tolerance)
    centre = behind[best, CENTRE] * tolerance
    block = np.sort(centre[(centre > -_GREATEST_SAG) & (centre < deepest)])
    if not len(block):
        raise NotAFace("no centre block")
    sag = float(block[len(block) // 3])
    # A thin block only seems to sag: its pixels are mixed with what lies behind it.
    if abs(sag) > tolerance and np.count_nonzero(np.abs(block - sag) < tolerance) > 6:
        line = line - sag * _ARCH * line * line
    return line, tolerance


def _block_plane(
    pixels: Pixels, nearness: Array, line: Array, tolerance: float, up: Array | None
) -> tuple[Array, float, float]:
    """The plane n . p = 1 through the blocks near a line, with its sag and its points' spread."""
    metres = 1 / (line * line)
    offset = (line - nearness) * metres
    solid = (np.abs(offset[2]) < 1.3 * tolerance) & _ON_FACE
    chosen = (solid & (np.abs(offset) < 0.06 + tolerance)).ravel().nonzero()[0]
    if len(chosen) < 12:
        raise NotAFace("too few points on the blocks")
    columns = _COLUMNS[chosen]
    scale = metres[columns]
    terms = np.empty((4, len(chosen)))
    terms[:3], terms[3] = pixels.rays.reshape(3, -1).take(chosen, 1), _ARCH[columns]
    terms *= scale
    target = nearness.take(chosen) * scale
    # Weak leanings to an upright, flat face hold the fit where the rows fall on few pixels.
    distance = 1 / float(line[len(line) // 2])
    lean = (UP_WHEN_LEVEL * 2 if up is None else up * 15) * distance
    prior = np.zeros((4, 4))
    prior[:3, :3], prior[3, 3] = lean[:, None] * lean, (distance**2 / 0.012) ** 2
    spread = tolerance / 2
    weights = 1 / (1 + (offset.take(chosen) / (2 * tolerance)) ** 2)
    for _ in range(2):
        weighted = terms * (weights / spread**2)
        fit = solve(weighted.dot(terms.T) + prior, weighted.dot(target))
        misfit = np.abs(target - fit.dot(terms))
        spread = 1.48 * middle(misfit) + 0.0005
        weights = 1 / (1 + np.square(np.square(misfit / (2 * spread))))
    sag = -float(fit[3]) * distance**2
    return fit[:3], sag if abs(sag) > 0.012 else 0.0, spread


def _frame_of(frame: DepthFrame, corners: Array, normal: Array, sag: float) -> tuple[Plane, float]:
    """The frame that the detection's corners give on a plane, and the face's height."""
    rays = np.ones((4, 3))
    rays[:, :2] = frame.camera.rays(corners)
    nearness = rays.dot(normal)
    if nearness.min() < 0.02:
        raise NotAFace("seen edge-on")
    top_left, top_right, bottom_right, bottom_left = rays / nearness[:, None]
    left = (top_left + bottom_left - top_right - bottom_right) / 2
    width = math.sqrt(left.dot(left))
    if not 0.35 < width < 2.2:
        raise NotAFace(f"{width:.2f} m wide")
    (ax, ay, az), (bx, by, bz) = (
        (normal / math.sqrt(normal.dot(normal))).tolist(),
        (left / width).tolist(),
    )
    rotation = np.array(
        [[ax, bx, ay * bz - az * by], [ay, by, az * bx - ax * bz], [az, bz, ax * by - ay * bx]]
    )
    origin = (bottom_left + bottom_right) / 2
    height = float(((top_left + top_right) / 2 - origin).dot(rotation[:, 2]))
    if not 0.05 < height < 0.35:
        raise NotAFace(f"{height:.2f} m high")
    return Plane(origin, rotation, sag, width / 2), height
