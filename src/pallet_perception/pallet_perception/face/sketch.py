"""A first plane and layout, from a few rows of points through the blocks and pockets."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from pallet_perception.face.sampling import (
    NotAFace,
    Pixels,
    Plane,
    cross,
    middle,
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
    pixel: tuple[float, float]
    """The width and height of a pixel on the face."""


# Samples lie at these shares of the detection's width from the left, and of its height.
_ALONG = np.linspace(-0.04, 1.04, 112)
_HEIGHTS = np.array([0.24, 0.36, 0.48, 0.6, 0.72])[:, None]
_CORNER_WEIGHTS = np.array(
    [
        (1 - _ALONG) * _HEIGHTS,
        _ALONG * _HEIGHTS,
        _ALONG * (1 - _HEIGHTS),
        (1 - _ALONG) * (1 - _HEIGHTS),
    ]
).reshape(4, -1)
_FROM_MIDDLE = np.abs(_ALONG - 0.5)
_ARCH = np.maximum(1 - (2 * _FROM_MIDDLE) ** 2, 0).astype(np.float32)
# What nearly every pallet has at each place along its face.
_ON_FACE = _FROM_MIDDLE < 0.5
_POCKET_LIKELY = (_FROM_MIDDLE > 0.14) & (_FROM_MIDDLE < 0.3)
_BLOCK_LIKELY = np.where(_FROM_MIDDLE > 0.38, 1.0, np.where(_FROM_MIDDLE < 0.08, 0.7, 0.0))
_CENTRE = np.flatnonzero(_FROM_MIDDLE < 0.11)
_VOTES = np.array(
    [_BLOCK_LIKELY - 0.2 * _POCKET_LIKELY, 0.6 * _POCKET_LIKELY, -1.0 * _ON_FACE], "f"
)
_END_CANDIDATES = np.array([0, 2, 3, 4, 5, 6, 7, 9, 12, 16])
_GREATEST_SAG = 0.14
_NARROWEST_POCKET = 0.1
_UP_WHEN_LEVEL = np.array([0.0, -1.0, 0.0])


def sketch_face(frame: DepthFrame, corners: Array) -> Sketch:
    """Find the plane of the blocks within a detection's corners, and the pockets between them."""
    columns, rows = whole(corners.T @ _CORNER_WEIGHTS).reshape(2, len(_HEIGHTS), -1)
    pixels = read_pixels(frame, columns, rows)
    nearness = (pixels.depth > 0) / np.maximum(pixels.depth, 1e-3)
    # Inverse depth is linear across a plane. The median of three rows ignores stray pixels.
    line, tolerance = _block_line(np.sort(nearness[1:4], axis=0)[1], pixels.inside[2])
    normal, sag, noise = _block_plane(pixels, nearness, line, tolerance, frame.up)
    plane, height = _frame_of(frame, corners, normal, sag)

    rays = cross(Pixels(*(values[1:4] for values in pixels)), plane)
    behind, y = np.sort(rays.behind, axis=0)[1], rays.y[1]
    step = 0.012 + 2.5 * noise + 0.15 * abs(sag)
    # Something in front hides the face there, and counts for neither side.
    openness = np.where(behind > step, 1.0, np.where(behind > -3 * step, -1.0, -0.02))
    openness[~pixels.inside[2]] = -1
    distance = float(plane.origin @ plane.rotation[:, 0])
    reach = float(plane.origin[2]) ** 2 / distance
    pixel = (reach / frame.camera.fx, float(plane.origin[2]) / frame.camera.fy / _facing(plane))
    return Sketch(plane, _uprights(y, openness, behind, plane.half_width), height, noise, pixel)


def _facing(plane: Plane) -> float:
    """The cosine of the angle at which the camera looks down or up at the face."""
    sine = float(plane.origin @ plane.rotation[:, 2]) / math.sqrt(plane.origin @ plane.origin)
    return math.sqrt(max(1 - sine * sine, 0.1))


def _block_line(nearness: Array, inside: Array) -> tuple[Array, float]:
    """The inverse depth of the blocks along the face, and how closely points keep to it.

    Each line between a point near one end and a point near the other is tried. The best has blocks
    on it, pockets behind it, and nothing in front.
    """
    seen = np.flatnonzero(inside)
    if len(seen) < 0.6 * len(inside):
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
    on, back, front = _VOTES * inside
    votes = np.maximum(1 - np.abs(behind), 0) @ on
    votes += (behind > 1).astype(np.float32) @ back + (behind < -1.2).astype(np.float32) @ front
    best = int(votes.argmax())
    line, tolerance = lines[best], float(tolerances[best, 0])

    centre = behind[best, _CENTRE] * tolerance
    centre = np.sort(centre[centre > -_GREATEST_SAG])
    if not len(centre) or centre[0] > _GREATEST_SAG + tolerance:
        raise NotAFace("no centre block")
    nearest = centre[min(1, len(centre) - 1)]
    block = centre[centre < nearest + tolerance * 1.5]
    sag = float(block[len(block) // 2])
    # A thin block only seems to sag: its pixels are mixed with what lies behind it.
    if abs(nearest) > tolerance and len(block) > 6:
        line = line - sag * _ARCH * line * line
    return line, tolerance


def _block_plane(
    pixels: Pixels, nearness: Array, line: Array, tolerance: float, up: Array | None
) -> tuple[Array, float, float]:
    """The plane n . p = 1 through the blocks near a line, with its sag and its points' spread."""
    metres = 1 / (line * line)
    offset = (line - nearness) * metres
    solid = (np.abs(offset[2]) < 1.3 * tolerance) & _ON_FACE
    rows, columns = np.nonzero(solid & (np.abs(offset) < 0.06 + tolerance))
    if len(rows) < 12:
        raise NotAFace("too few points on the blocks")
    scale = metres[columns]
    terms = np.array(
        [
            pixels.ray_x[rows, columns],
            pixels.ray_y[rows, columns],
            np.ones(len(rows)),
            _ARCH[columns],
        ]
    )
    terms *= scale
    target = nearness[rows, columns] * scale
    # Weak leanings to an upright, flat face hold the fit where the rows fall on few pixels.
    distance = 1 / float(line[len(line) // 2])
    lean = np.append(_UP_WHEN_LEVEL if up is None else up, 0) * distance * (2 if up is None else 15)
    prior = lean[:, None] * lean
    prior[3, 3] = (distance**2 / 0.012) ** 2
    spread = tolerance / 2
    weights = 1 / (1 + (offset[rows, columns] / (2 * tolerance)) ** 2)
    for _ in range(3):
        weighted = terms * (weights / spread**2)
        fit = np.linalg.solve(weighted @ terms.T + prior, weighted @ target)
        misfit = np.abs(target - fit @ terms)
        spread = 1.48 * middle(misfit) + 0.0005
        weights = 1 / (1 + (misfit / (2 * spread)) ** 4)
    sag = -float(fit[3]) * distance**2
    return fit[:3], sag if abs(sag) > 0.012 else 0.0, spread


def _frame_of(frame: DepthFrame, corners: Array, normal: Array, sag: float) -> tuple[Plane, float]:
    """The frame that the detection's corners give on a plane, and the face's height."""
    rays = np.ones((4, 3))
    rays[:, :2] = frame.camera.rays(corners)
    nearness = rays @ normal
    if nearness.min() < 0.02:
        raise NotAFace("seen edge-on")
    top_left, top_right, bottom_right, bottom_left = rays / nearness[:, None]
    left = (top_left + bottom_left - top_right - bottom_right) / 2
    width = math.sqrt(left @ left)
    if not 0.35 < width < 2.2:
        raise NotAFace(f"{width:.2f} m wide")
    (ax, ay, az), (bx, by, bz) = (
        (normal / math.sqrt(normal @ normal)).tolist(),
        (left / width).tolist(),
    )
    rotation = np.array(
        [[ax, bx, ay * bz - az * by], [ay, by, az * bx - ax * bz], [az, bz, ax * by - ay * bx]]
    )
    origin = (bottom_left + bottom_right) / 2
    height = float(((top_left + top_right) / 2 - origin) @ rotation[:, 2])
    if not 0.05 < height < 0.35:
        raise NotAFace(f"{height:.2f} m high")
    return Plane(origin, rotation, sag, width / 2), height


def _uprights(y: Array, openness: Array, behind: Array, half_width: float) -> list[float]:
    """The six upright edges: each pocket is the most open stretch between two blocks."""
    # Start and end each search on a block, so that no pocket runs out past a thin one.
    near = np.abs(behind) - 0.01 * (openness < 0)
    centre = int(_CENTRE[(near[_CENTRE] + 0.2 * np.abs(y[_CENTRE])).argmin()])
    reach = _END_CANDIDATES[-1]
    first = int((near[:reach] + 0.1 * np.abs(y[:reach] - half_width)).argmin())
    last = len(y) - reach + int((near[-reach:] + 0.1 * np.abs(y[-reach:] + half_width)).argmin())
    borders = ((y[:-1] + y[1:]) / 2).tolist()
    pockets = []
    for start, end in ((first, centre), (centre, last)):
        total = np.cumsum(openness[start:end])
        stop = int((total - np.minimum.accumulate(total)).argmax())
        begin = stop - int(total[stop::-1].argmin())
        pockets.append([borders[start + begin], borders[start + stop]])
    left, right = pockets
    narrow, wide = sorted(pockets, key=lambda pocket: pocket[0] - pocket[1])
    width = wide[0] - wide[1]
    if width < _NARROWEST_POCKET:
        raise NotAFace("no open pocket")
    if width - (narrow[0] - narrow[1]) > 0.035:
        # Something hides part of one pocket: look for its edges where the other's mirror image is.
        misses = [narrow[0] + wide[1], narrow[1] + wide[0]]
        shift = min(misses, key=abs)
        shift = shift if abs(shift) < 0.05 else 0.0
        narrow[:] = shift - wide[1], shift - wide[0]
    middle_y = (sum(left) + sum(right)) / 4
    end = max(half_width, left[0] - middle_y + 0.02)
    return [middle_y + end, *left, *right, middle_y - end]
