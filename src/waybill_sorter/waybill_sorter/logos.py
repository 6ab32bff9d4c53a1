"""Whose logo it is and how it is turned, by templates in 5-degree steps and then a close fit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Sequence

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
_TRIES = 3
_SHORTEST = 24
"""Pixels. A smaller logo looks like any other."""
_LEAST_ROUGH = 0.6
_LEAST_LIKENESS = 0.7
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
        self._windows = disc[:, None] + [y * _SMALL + x for x, y in self._shifts]
        turned = [picture.ravel()[disc] for logo in self._logos for picture in logo.turned()]
        self._templates = np.array(turned, np.float32)

    def match(self, grey: Array, logo: TurnedBox) -> LogoMatch | None:
        """None for a logo that no carrier has. Only the box's centre and longer side are used."""
        scale = max(logo.width, logo.height) / _LENGTH
        if not self._logos or scale * _LENGTH < _SHORTEST:
            return None
        square = TurnedBox(logo.x, logo.y, _PATCH * scale, _PATCH * scale)
        patch = square.cut_out(grey, _PATCH, _PATCH).astype(np.float32)
        small = cv2.resize(patch, (_SMALL, _SMALL), interpolation=cv2.INTER_AREA)
        scores = self._templates @ small.take(self._windows)
        halves = scores.reshape(2 * len(self._logos), -1)
        blurred = _blurred(patch, _Logo.ROUGH_BLUR), _blurred(patch, _Logo.FINE_BLUR)
        matches = []
        for half in np.argsort(-halves.max(1))[:_TRIES].tolist():
            turn, shift = divmod(int(halves[half].argmax()), len(self._shifts))
            x, y = self._shifts[shift]
            angle = math.tau * (turn / _TURNS + half % 2 / 2)
            known = self._logos[half // 2]
            box, likeness = known.fit(*blurred, x * _SHRINK, y * _SHRINK, angle)
            if likeness >= _LEAST_LIKENESS:
                centre = logo.x + scale * box.x, logo.y + scale * box.y
                angle = math.remainder(box.angle, math.tau)
                box = TurnedBox(*centre, scale * box.width, scale * box.height, angle)
                matches.append(LogoMatch(known.carrier, known.layouts, box, likeness))
        return max(matches, key=lambda match: match.likeness, default=None)


class _Logo:
    """One picture of one carrier. Its boxes are in a patch's pixels, from the patch's centre."""

    ROUGH_BLUR, FINE_BLUR = 1.8, 0.7

    def __init__(self, carrier: Carrier, layouts: tuple[Layout, ...]) -> None:
        self.carrier, self.layouts = carrier, layouts
        picture, printed = layouts[0].logo_picture, layouts[0].logos[0]
        scale = _LENGTH / max(printed.width, printed.height)
        self._box = TurnedBox(0, 0, printed.width * scale, printed.height * scale)
        paper = TurnedBox.around(picture).resized(
            picture.shape[1] * _PATCH / self._box.width,
            picture.shape[0] * _PATCH / self._box.height,
        )
        self._patch = paper.cut_out(picture, _PATCH, _PATCH, int(np.percentile(picture, 95)))
        self._patch = self._patch.astype(np.float32)
        self._rough = _Template(_blurred(self._patch, self.ROUGH_BLUR + 0.3), self._box, 2, 3)
        self._fine = _Template(_blurred(self._patch, self.FINE_BLUR + 0.4), self._box, 1, 1)

    def turned(self) -> list[Array]:
        """Small, at each step of the circle: with no mean, of unit norm, and 0 around the logo."""
        mask = np.zeros((_PATCH, _PATCH), np.float32)
        left, top = (round((_PATCH - side) / 2) - 3 for side in (self._box.width, self._box.height))
        mask[top:-top, left:-left] = 1
        layers = np.dstack([_blurred(self._patch, 1.0) * mask, mask])
        pictures = []
        for turn in range(_TURNS):
            view = TurnedBox(*[(_PATCH - 1) / 2] * 2, _PATCH, _PATCH, -math.tau * turn / _TURNS)
            ink, weight = view.cut_out(layers, _SMALL, _SMALL).transpose(2, 0, 1)
            pictures.append(_unit(ink - weight * ink.sum() / weight.sum()))
        return pictures

    def fit(
        self, rough: Array, fine: Array, x: float, y: float, angle: float
    ) -> tuple[TurnedBox, float]:
        """Its box in a patch, which is given with both blurs, and its likeness there."""
        box = TurnedBox(x, y, self._box.width, self._box.height, angle)
        box, correlation = self._rough.align(rough, box, 4)
        if correlation < _LEAST_ROUGH:
            return box, 0.0
        box, _ = self._fine.align(fine, box, 3)
        rescales = box.width / self._box.width, box.height / self._box.height
        if not all(1 / _MOST_RESCALE < rescale < _MOST_RESCALE for rescale in rescales):
            return box, 0.0
        return box, self._fine.likeness(fine, box)


class _Template:
    """A logo at one sharpness, with what Gauss-Newton steps towards it need."""

    def __init__(self, patch: Array, box: TurnedBox, pitch: int, margin: int) -> None:
        self._box, self._pitch = box, pitch
        self._size = tuple(round((side + 2 * margin) / pitch) for side in (box.width, box.height))
        picture = self._sample(patch, box)
        down, along = (np.indices(picture.shape).T - (np.array(picture.shape) - 1) / 2).T * pitch
        slope_y, slope_x = np.gradient(picture, pitch)
        motions = [slope_x, slope_y, slope_x * along, slope_y * down]
        motions.append(slope_y * along - slope_x * down)
        # The last three absorb the paper's brightness and the fall of light across it.
        basis = np.reshape([picture, *motions, np.ones_like(along), along, down], (9, -1))
        solver = np.linalg.pinv(basis.T)[:6]
        plain = _unit(picture - picture.mean()).ravel()
        self._solver = np.vstack([solver, plain]).astype(np.float32)
        self._detail = _detail(picture)

    def align(self, patch: Array, box: TurnedBox, steps: int) -> tuple[TurnedBox, float]:
        """The box moved onto the logo, and the correlation before the last step."""
        for _ in range(steps):
            seen = self._sample(patch, box)
            gain, *motion, product = (self._solver @ seen.ravel()).tolist()
            if gain < 0.02:
                return box, 0.0
            along, down, wider, higher, turn = (-change / gain for change in motion)
            if max(abs(wider), abs(higher)) > 0.5:
                return box, 0.0
            cos, sin = math.cos(box.angle), math.sin(box.angle)
            x, y = box.x + cos * along - sin * down, box.y + sin * along + cos * down
            box = TurnedBox(
                x, y, box.width * (1 + wider), box.height * (1 + higher), box.angle + turn
            )
            if math.hypot(along, down, wider * _LENGTH / 2, turn * _LENGTH / 2) < 0.2 * self._pitch:
                break
        return box, product / (cv2.meanStdDev(seen)[1].item() * math.sqrt(seen.size) + 1e-6)

    def likeness(self, patch: Array, box: TurnedBox) -> float:
        """Wordmarks share half of their characters, so every slice must agree."""
        return float((_detail(self._sample(patch, box)) * self._detail).sum(1).min())

    def _sample(self, patch: Array, box: TurnedBox) -> Array:
        # TurnedBox.cut_out would take most of the time at this size.
        cos, sin = self._pitch * math.cos(box.angle), self._pitch * math.sin(box.angle)
        wide, high = box.width / self._box.width, box.height / self._box.height
        u, v = wide * (self._size[0] - 1) / 2, high * (self._size[1] - 1) / 2
        x, y = box.x + (_PATCH - 1) / 2, box.y + (_PATCH - 1) / 2
        matrix = (
            (cos * wide, -sin * high, x - cos * u + sin * v),
            (sin * wide, cos * high, y - sin * u - cos * v),
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            patch, np.array(matrix), self._size, None, flags, cv2.BORDER_REPLICATE
        )


def _by_logo(carrier: Carrier) -> list[tuple[Layout, ...]]:
    groups: dict[bytes, list[Layout]] = {}
    for layout in carrier.layouts:
        groups.setdefault(layout.logo_picture.tobytes(), []).append(layout)
    return [tuple(group) for group in groups.values()]


def _detail(picture: Array) -> Array:
    """A unit vector for each slice, less the outline that all words have in common."""
    strokes = picture - cv2.blur(picture, (7, 7))
    strokes = strokes.T if strokes.shape[1] > strokes.shape[0] else strokes
    slices = strokes[: len(strokes) // _SLICES * _SLICES].reshape(_SLICES, -1)
    return slices / np.sqrt((slices * slices).sum(1, keepdims=True) + 1e-6)


def _blurred(patch: Array, sigma: float) -> Array:
    side = 2 * round(2 * sigma) + 1
    return cv2.GaussianBlur(patch, (side, side), sigma)


def _unit(values: Array) -> Array:
    return values / (np.linalg.norm(values) + 1e-6)
