"""What the rays of a cloud tell about the sensor's grid.

Rays are given as (2, count): x/z, then y/z.
"""

from __future__ import annotations

import math
from typing import Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole

EXACT_CELLS = 0.01
"""A ray this close to a cell's centre is that cell's ray."""
MIN_FIT_DEPTH = 0.2
"""Metres. ToF cameras report failed pixels as points near the origin, whose rays mean nothing."""

_SAMPLE_SIZE = 4096
_HISTOGRAM_BINS = 16384
_SPECTRUM_PADDING = 4
_PATCHES = 15
_PATCH_POINTS = 96
_MIN_HALF_VIEW = math.tan(math.radians(20))
_MAX_ASPECT = 16 / 9
_FULL_VIEW_SHARE = 0.85
_MARGIN_SHARE = 0.1
_MIN_MARGIN_CELLS = 4
_MAX_GRID_SIDE = 2560


def sample_indices(count: int) -> Array:
    """A repeatable sample. A regular stride would alias with the rows of a flattened image."""
    if count <= _SAMPLE_SIZE:
        return np.arange(count)
    return np.random.default_rng(0).integers(count, size=_SAMPLE_SIZE)


def lies_on_cells(positions: Array) -> bool:
    """Whether these pixel coordinates are whole numbers, but for rounding and a few strays."""
    return bool(np.mean(np.abs(positions - np.rint(positions)) < 0.4) > 0.995)


def find_lattice(rays: Array) -> Pinhole | None:
    """A camera, as yet of no size, that has the rays on whole pixels, if a pinhole made them."""
    across, down = (_find_comb(values.astype(float)) for values in rays)
    if across is None or down is None:
        return None
    return Pinhole(0, 0, across[0], down[0], across[1], down[1])


def _find_comb(values: Array) -> tuple[float, float] | None:
    """The scale and offset that make the values whole numbers."""
    span = float(np.ptp(values))
    if span < 1e-3:
        return None
    bins = ((values - values.min()) * (_HISTOGRAM_BINS / span)).astype(np.intp)
    spectrum = np.fft.rfft(np.bincount(bins), _HISTOGRAM_BINS * _SPECTRUM_PADDING)
    coherence = np.abs(spectrum) / values.size
    # The lobe around zero is the outline of the scene, not its pitch.
    coherence[: np.argmax(coherence < 0.25)] = 0
    # Harmonics are as strong as the pitch itself, so take the first strong peak.
    rise = int(np.argmax(coherence > 0.9 * coherence.max()))
    peak = rise + int(np.argmax(coherence[rise : rise + _SPECTRUM_PADDING]))
    scale = peak / (_SPECTRUM_PADDING * span)
    offset = -float(np.angle(np.exp(2j * np.pi * scale * values).sum())) / (2 * np.pi)
    for _ in range(2):
        cells = np.rint(values * scale + offset)
        if np.ptp(cells) < 3:
            return None
        slope, intercept = np.polyfit(cells, values, 1)
        scale, offset = 1 / slope, -intercept / slope
    return (scale, offset) if lies_on_cells(values * scale + offset) else None


def estimate_focal_lengths(rays: Array) -> Array | None:
    """One over the usual step between neighbouring rays, across and down."""
    count = rays.shape[1]
    size = min(_PATCH_POINTS, count)
    steps = []
    for seed in np.linspace(0, count - 1, _PATCHES).astype(int):
        distances = np.square(rays[0] - rays[0, seed]) + np.square(rays[1] - rays[1, seed])
        members = np.argpartition(distances, size - 1)[:size]
        across, down = (np.abs(axis[:, None] - axis) for axis in rays[:, members])
        apart = np.hypot(across, down)
        # Merged frames repeat each ray almost exactly, and such twins are not neighbours.
        apart[apart <= 0.5 * math.sqrt(distances[members].max() * math.pi / size)] = np.inf
        sectors = (across > down, down > across)
        steps.append([np.where(sector, apart, np.inf).min(axis=1) for sector in sectors])
    step = np.median(np.concatenate(steps, axis=1), axis=1)
    return 1 / step.astype(float) if np.isfinite(step).all() else None


def grid_around(rays: Array, focal_lengths: Array, centre: Sequence[float] | Array) -> Pinhole:
    """A camera that holds the rays, and whose principal point is whole pixels from `centre`.

    Returns that do not fill a plausible view get empty cells around them, as they had in the
    sensor's picture.
    """
    low, high = rays.min(axis=1).astype(float), rays.max(axis=1).astype(float)
    half_view = np.maximum(-low, high)
    half_view = np.maximum(half_view, max(half_view.max(), _MIN_HALF_VIEW) / _MAX_ASPECT)
    if half_view.max() < _MIN_HALF_VIEW:
        half_view[0] = _MIN_HALF_VIEW
    if (high - low < _FULL_VIEW_SHARE * 2 * half_view).any():
        margin = np.maximum(_MARGIN_SHARE * half_view, _MIN_MARGIN_CELLS / focal_lengths)
        low, high = np.minimum(low - margin, -half_view), np.maximum(high + margin, half_view)
    thinning = np.ceil(((high - low) * focal_lengths).max() / _MAX_GRID_SIDE)
    focal_lengths, centre = focal_lengths / thinning, np.asarray(centre) / thinning
    first, last = np.rint(low * focal_lengths + centre), np.rint(high * focal_lengths + centre)
    width, height = (last - first + 1).astype(int).tolist()
    return Pinhole(width, height, *focal_lengths.tolist(), *(centre - first).tolist())
