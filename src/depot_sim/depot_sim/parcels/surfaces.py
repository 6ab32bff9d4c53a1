"""Grey textures: belts, floors, cardboard, crumpled film, bubble wrap and woven sacks."""

from __future__ import annotations

import functools
import math
from typing import Callable

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.chance import log_uniform, one_of, smooth_field
from depot_sim.world import Random

_SIDE = 512
_VARIANTS = 40
_Relief = Callable[[Random], Array]


def belt_surface(rng: Random, width: int, height: int) -> Array:
    """Dark rubber, streaked along the image's width."""
    return _laid(rng, _streaks, width, height, rng.uniform(30, 100), rng.uniform(3, 9), 2.5, 0)


def any_ground(rng: Random, width: int, height: int) -> Array:
    """A belt, a floor, a table or a heap of other parcels."""
    relief = one_of(
        rng, (_streaks, _streaks, _streaks, _tiles, _board, _film, _film, _bubbles, _clutter)
    )
    level, contrast = rng.uniform(15, 200), log_uniform(rng, 3, 45)
    return _laid(rng, relief, width, height, level, contrast, log_uniform(rng, 0.3, 2.5))


def wrapping(rng: Random, width: int, height: int, px_per_mm: float) -> tuple[Array, bool]:
    """A parcel's outside, and whether it is soft."""
    relief, darkest, lightest, contrast = one_of(
        rng,
        (
            (_board, 80, 190, 5),
            (_board, 80, 190, 5),
            (_board, 215, 240, 2),
            (_film, 15, 50, 22),
            (_film, 60, 170, 35),
            (_film, 200, 245, 12),
            (_bubbles, 160, 240, 14),
            (_weave, 80, 230, 14),
        ),
    )
    level, zoom = rng.uniform(darkest, lightest), px_per_mm * log_uniform(rng, 0.25, 1.0)
    picture = _laid(rng, relief, width, height, level, contrast * rng.uniform(0.5, 1.4), zoom)
    return picture, relief is not _board


def _laid(
    rng: Random,
    relief: _Relief,
    width: int,
    height: int,
    level: float,
    contrast: float,
    zoom: float,
    angle: float | None = None,
) -> Array:
    texture = _texture(relief, int(rng.integers(_VARIANTS)))
    x, y = rng.uniform(0, _SIDE, 2)
    angle = rng.uniform(0, math.tau) if angle is None else angle
    window = TurnedBox(x, y, width / zoom, height / zoom, angle).from_patch(width, height)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(
        texture, window, (width, height), flags=flags, borderMode=cv2.BORDER_REFLECT
    )
    tones = np.clip(level + (np.arange(256) - 100) / 24 * contrast, 0, 255).astype(np.uint8)
    return cv2.LUT(picture, tones)


@functools.lru_cache(maxsize=None)
def _texture(relief: _Relief, variant: int) -> Array:
    """Around 100, with a deviation of 24."""
    field = relief(np.random.default_rng(variant))
    texture: Array = np.clip(100 + 24 * (field - np.median(field)) / field.std(), 0, 255)
    return texture.astype(np.uint8)


def _noise(rng: Random, cell: float, stretch: float = 1) -> Array:
    field = smooth_field(rng, max(int(_SIDE / stretch), 4), _SIDE, cell)
    return cv2.resize(field, (_SIDE, _SIDE), interpolation=cv2.INTER_LINEAR)


def _streaks(rng: Random) -> Array:
    field: Array = _noise(rng, 2, 30) * rng.random() + _noise(rng, 12, 12) + _noise(rng, 150)
    return field


def _tiles(rng: Random) -> Array:
    field = _streaks(rng)
    field[:: rng.integers(60, 260)] += rng.uniform(-9, 9)
    field[:, :: rng.integers(60, 260)] += rng.uniform(-9, 9)
    return field


def _board(rng: Random) -> Array:
    flutes = np.sin(np.arange(_SIDE, dtype=np.float32) * rng.uniform(0.5, 1.2)) * rng.random()
    field: Array = _noise(rng, 1.5) * 0.6 + _noise(rng, 20) * 0.4 + _noise(rng, 160) + flutes
    return field


def _film(rng: Random) -> Array:
    """Ridges at several scales, lit from one side, with highlights."""
    height = np.zeros((_SIDE, _SIDE), np.float32)
    for cell in (90, 45, 22, 10):
        ridges = np.abs(_noise(rng, cell, rng.uniform(1, 4))) * cell * rng.uniform(0.4, 1)
        turn = cv2.getRotationMatrix2D((_SIDE / 2, _SIDE / 2), rng.uniform(0, 180), 1.42)
        height += cv2.warpAffine(ridges, turn, (_SIDE, _SIDE)) * np.clip(
            _noise(rng, 140) + 0.7, 0, 1.5
        )
    down, across = np.gradient(height)
    shine = np.exp(-((across - 1) ** 2 + (down - 0.5) ** 2) * rng.uniform(0.7, 4))
    field: Array = (
        np.tanh(across * 0.5) * 0.3 + shine * rng.uniform(0.5, 3) + _noise(rng, 200) * 0.2
    )
    return field


def _bubbles(rng: Random) -> Array:
    y, x = np.mgrid[:_SIDE, :_SIDE].astype(np.float32) * rng.uniform(0.3, 0.6)
    x, y = x + _noise(rng, 70), y + _noise(rng, 70)
    domes = np.maximum(
        sum(np.cos(x * math.cos(a) + y * math.sin(a)) for a in (0, 2.094, 4.189)), -0.4
    )
    slope = np.gradient(np.sqrt(domes + 0.5))[0]
    field: Array = slope * 4 + np.maximum(slope - 0.2, 0) * 14 * np.maximum(_noise(rng, 30), 0)
    return field + _noise(rng, 130)


def _weave(rng: Random) -> Array:
    threads = np.sin(np.arange(_SIDE, dtype=np.float32) * rng.uniform(0.6, 1.5))
    field: Array = np.outer(threads, threads) * 1.5 + _noise(rng, 60) + _noise(rng, 3) * 0.4
    return field


def _clutter(rng: Random) -> Array:
    field = _noise(rng, 100)
    for _ in range(60):
        x, y = rng.uniform(0, _SIDE, 2)
        box = TurnedBox(x, y, log_uniform(rng, 8, 300), log_uniform(rng, 2, 90), rng.uniform(0, 4))
        cv2.fillConvexPoly(field, box.corners.astype(np.int32), rng.normal(0, 2))
    return field + _noise(rng, 3) * 0.15
