"""Whose logo it is and how it is turned, by templates in 5-degree steps and then a close fit."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Sequence

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from waybill_sorter.carrier import Carrier, Layout

_TURNS = 72
# The patch is an upright square of the image, in which the logo's longer side has this length.
_LENGTH, _PATCH = 64, 96
_SHRINK = 3
"""The search over all templates looks at the patch this much smaller."""
_SMALL = _PATCH // _SHRINK
_REACH = 2
"""How far the search shifts the small patch, since the network's centre is not exact."""
_TRIES = 2
"""How many templates are fitted closely: the best of a logo in each half of the circle."""
_SHORTEST = 24
"""Pixels. A smaller logo looks like any other."""
_BROADEST_INK = np.ones((21, 21), np.uint8)
_ROUGH_BLUR, _FINE_BLUR = 1.6, 0.7
_LENS = 0.3
"""How much more a template is blurred, since a camera has already blurred the patch."""
_LEAST_CONTRAST = 0.02
_LEAST_ROUGH = 0.6
_LEAST_LIKENESS, _BEYOND_DOUBT = 0.83, 0.9
"""申通快递 reaches 0.82 as 中通快递 in the same font, and a clean real logo about 0.9 as itself."""
_MOST_RESCALE = 1.3
_SLICES = 4


@dataclass(frozen=True)
class LogoMatch:
    """A known logo in an image."""

    carrier: Carrier
    layouts: tuple[Layout, ...]
    """Those of the carrier that have this logo."""
    box: TurnedBox
    """With the label's angle. Its width gives the scale."""
    likeness: float
    """The correlation with the template, in the part where it is lowest: up to 1."""


class LogoMatcher:
    """The logos of all carriers."""

    def __init__(self, carriers: Sequence[Carrier]) -> None:
        self._logos = [_Logo(carrier, own) for carrier in carriers for own in _by_logo(carrier)]
        rows, columns = np.indices((_SMALL, _SMALL)).reshape(2, -1)
        middle = (_SMALL - 1) / 2
        disc = np.flatnonzero(
            np.hypot(rows - middle, columns - middle) <= _LENGTH / _SHRINK / 2 + 1
        )
        steps = range(-_REACH, _REACH + 1)
        self._shifts = [(x, y) for x in steps for y in steps if math.hypot(x, y) < _REACH + 0.5]
        self._windows = np.add.outer(disc, np.array(self._shifts) @ (1, _SMALL))
        turned = [picture.ravel()[disc] for logo in self._logos for picture in logo.turned()]
        # In blocks of a quarter turn, the product is too small for BLAS to start threads.
        self._templates = np.array(turned, np.float32).reshape(-1, _TURNS // 4, len(disc))

    def match(self, grey: Array, logo: TurnedBox) -> LogoMatch | None:
        """None for a logo that no carrier has. Only the box's centre and longer side are used."""
        scale = max(logo.width, logo.height) / _LENGTH
        if not self._logos or scale * _LENGTH < _SHORTEST:
            return None
        square = TurnedBox(logo.x, logo.y, _PATCH * scale, _PATCH * scale)
        patch = square.cut_out(grey, _PATCH, _PATCH)
        ink = _ink(patch)
        small = cv2.resize(ink, (_SMALL, _SMALL), interpolation=cv2.INTER_AREA)
        scores = self._templates @ small.take(self._windows)
        halves = scores.reshape(2 * len(self._logos), -1)
        blurred = _blurred(ink, _ROUGH_BLUR), _blurred(patch.astype(np.float32), _FINE_BLUR)
        matches = []
        for half in np.argsort(-halves.max(1))[:_TRIES].tolist():
            turn, shift = divmod(int(halves[half].argmax()), len(self._shifts))
            along = cmath.rect(1, math.tau * turn / _TURNS + math.pi * (half % 2))
            start = _Pose(complex(*self._shifts[shift]) * _SHRINK, along, along * 1j)
            known = self._logos[half // 2]
            pose, likeness = known.fit(*blurred, start)
            if likeness >= _LEAST_LIKENESS:
                box = pose.box(known.size, logo, scale)
                matches.append(LogoMatch(known.carrier, known.layouts, box, likeness))
            if likeness >= _BEYOND_DOUBT:
                break
        return max(matches, key=lambda match: match.likeness, default=None)


class _Pose(NamedTuple):
    """Where a template lies in a patch. Complex numbers are far quicker here than arrays."""

    centre: complex
    """From the patch's centre."""
    along: complex
    down: complex
    """What a step of one pixel in the template comes to. A slanted view skews them."""

    def box(self, size: tuple[float, float], middle: TurnedBox, scale: float) -> TurnedBox:
        """In the image, given the patch's middle there and its scale."""
        x, y = middle.x + scale * self.centre.real, middle.y + scale * self.centre.imag
        width, height = scale * size[0] * abs(self.along), scale * size[1] * abs(self.down)
        return TurnedBox(x, y, width, height, cmath.phase(self.along))


class _Logo:
    """One picture of one carrier, at the size that it has in a patch."""

    def __init__(self, carrier: Carrier, layouts: tuple[Layout, ...]) -> None:
        self.carrier, self.layouts = carrier, layouts
        picture, printed = layouts[0].logo_picture, layouts[0].logos[0]
        scale = _LENGTH / max(printed.width, printed.height)
        self.size = width, height = printed.width * scale, printed.height * scale
        whole = TurnedBox.around(picture)
        view = whole.resized(whole.width * _PATCH / width, whole.height * _PATCH / height)
        paper = int(np.percentile(picture, 90))
        patch = view.cut_out(picture, _PATCH, _PATCH, paper)
        self._ink = _ink(patch)
        self._rough = _Template(_blurred(self._ink, _ROUGH_BLUR + _LENS), self.size, 2)
        self._fine = _Template(_blurred(patch.astype(np.float32), _FINE_BLUR + _LENS), self.size, 1)

    def turned(self) -> list[Array]:
        """Small, at each step of the circle: with no mean, of unit norm, and 0 around the logo."""
        mask = np.zeros((_PATCH, _PATCH), np.float32)
        left, top = (round((_PATCH - side) / 2) - 3 for side in self.size)
        mask[top:-top, left:-left] = 1
        layers = np.dstack([_blurred(self._ink, 1.0) * mask, mask])
        pictures = []
        for turn in range(_TURNS):
            view = replace(TurnedBox.around(mask), angle=-math.tau * turn / _TURNS)
            ink, weight = view.cut_out(layers, _SMALL, _SMALL).transpose(2, 0, 1)
            pictures.append(_unit(ink - weight * ink.sum() / weight.sum()))
        return pictures

    def fit(self, rough: Array, fine: Array, pose: _Pose) -> tuple[_Pose, float]:
        """Its pose in a patch, given as blurred ink and as it is, and its likeness there."""
        pose, correlation = self._rough.align(rough, pose, 4)
        if correlation < _LEAST_ROUGH:
            return pose, 0.0
        pose, _ = self._fine.align(fine, pose, 3)
        is_sized = all(1 / _MOST_RESCALE < abs(axis) < _MOST_RESCALE for axis in pose[1:])
        return pose, self._fine.likeness(fine, pose) if is_sized else 0.0


class _Template:
    """A logo at one sharpness, with what Gauss-Newton steps towards it need."""

    def __init__(self, patch: Array, size: tuple[float, float], pitch: int) -> None:
        self._pitch = pitch
        self._size = tuple(round((side + 2) / pitch) for side in size)
        picture = self._sample(patch, _Pose(0, 1, 1j))
        down, along = (np.indices(picture.shape).T - (np.array(picture.shape) - 1) / 2).T * pitch
        slope_y, slope_x = np.gradient(picture, pitch)
        # These also absorb the paper's brightness, and the fall of light across it.
        ramps = [np.ones_like(along), along, down]
        motions = [ramp * slope for ramp in ramps for slope in (slope_x, slope_y)]
        basis = np.reshape([picture, *motions, *ramps], (-1, picture.size))
        solver = (np.linalg.pinv(basis @ basis.T) @ basis)[: 1 + len(motions)]
        plain = _unit(picture - picture.mean()).ravel()
        self._solver = np.vstack([solver, plain]).astype(np.float32)
        self._detail = _detail(picture)

    def align(self, patch: Array, pose: _Pose, steps: int) -> tuple[_Pose, float]:
        """The pose moved onto the logo, and the correlation before the last step."""
        for _ in range(steps):
            seen = self._sample(patch, pose)
            gain, *motion, product = (self._solver @ seen.ravel()).tolist()
            if gain < _LEAST_CONTRAST:
                return pose, 0.0
            centre, along, down = pose
            shift, stretch, shear = (
                (x * along + y * down) / gain for x, y in zip(motion[::2], motion[1::2])
            )
            pose = _Pose(centre - shift, along - stretch, down - shear)
            if abs(shift) + abs(stretch) * _LENGTH / 2 < 0.25 * self._pitch:
                break
        return pose, product / (cv2.meanStdDev(seen)[1].item() * math.sqrt(seen.size) + 1e-6)

    def likeness(self, patch: Array, pose: _Pose) -> float:
        """Wordmarks share half of their characters, so every slice must agree."""
        return float((_detail(self._sample(patch, pose)) * self._detail).sum(1).min())

    def _sample(self, patch: Array, pose: _Pose) -> Array:
        along, down = pose.along * self._pitch, pose.down * self._pitch
        to_middle = along * (self._size[0] - 1) + down * (self._size[1] - 1)
        corner = pose.centre + ((_PATCH - 1) * (1 + 1j) - to_middle) / 2
        matrix = (along.real, down.real, corner.real), (along.imag, down.imag, corner.imag)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            patch, np.array(matrix), self._size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )


def _by_logo(carrier: Carrier) -> list[tuple[Layout, ...]]:
    groups: dict[bytes, list[Layout]] = {}
    for layout in carrier.layouts:
        groups.setdefault(layout.logo_picture.tobytes(), []).append(layout)
    return [tuple(group) for group in groups.values()]


def _ink(patch: Array) -> Array:
    """How much darker than the paper. A dark parcel beside the label would outweigh any print."""
    return cv2.morphologyEx(patch, cv2.MORPH_BLACKHAT, _BROADEST_INK).astype(np.float32)


def _detail(picture: Array) -> Array:
    """A unit vector for each slice, less the outline that all words have in common."""
    inner = picture[2:-2, 2:-2]  # What surrounds a logo is no part of it.
    strokes = inner - cv2.blur(inner, (7, 7))
    strokes = strokes.T if strokes.shape[1] > strokes.shape[0] else strokes
    slices = strokes[: len(strokes) // _SLICES * _SLICES].reshape(_SLICES, -1)
    units: Array = slices / np.sqrt((slices * slices).sum(1, keepdims=True) + 1e-6)
    return units


def _blurred(patch: Array, sigma: float) -> Array:
    side = 2 * round(2 * sigma) + 1
    return cv2.GaussianBlur(patch, (side, side), sigma)


def _unit(values: Array) -> Array:
    return values / (float(np.linalg.norm(values)) + 1e-6)
