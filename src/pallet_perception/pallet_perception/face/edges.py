"""The edges of a face to a fraction of a pixel, from short lines of original points across each.

Where an edge lies within a pixel depends on how the camera mixes near and far, and on whether a
side wall, the floor or nothing at all lies beyond it. A small network weighs that, and says how
sure it is; an edge that is hidden, flush or out of view gets a large deviation.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.inference import Model
from pallet_perception.face.sampling import NO_RETURN, cross, read_pixels, whole
from pallet_perception.face.sketch import Sketch

LINES, SAMPLES = 6, 16
# The 18 edges, each list from the left. Pocket tops are taken in halves, to tell roll.
UPRIGHTS = slice(0, 6)
BLOCK_BOTTOMS, DECK_TOPS = slice(6, 9), slice(9, 12)
POCKET_BOTTOMS, POCKET_TOPS = slice(12, 14), slice(14, 18)
EDGES = 18
LEANS = 3
IS_UPRIGHT = np.arange(EDGES) < 6
# The sign of y or z that leads from solid to open across each edge.
OUTWARD = np.array([1, -1, 1, -1, 1, -1] + [-1] * 3 + [1] * 3 + [1] * 2 + [-1] * 4, np.float32)
_FINEST_STEP = 0.007
# Metres that a mixed pixel may read behind a deck, for each metre of pixel size past the finest.
_MIXING = 20


def _line_places() -> Array:
    """Where each line crosses its edge, as weights on the six uprights and the face's height."""
    weights = np.zeros((EDGES, LINES, 2, 7))
    spread = np.linspace(0, 1, LINES)
    for edge in range(6):
        weights[edge, :, 0, edge] = 1
        weights[edge, :, 1, 6] = 0.24 + spread * (0.56 if edge in (0, 5) else 0.38)
    blocks = [(block, 0.2, 0.8) for block in (0, 2, 4)]
    pockets = [(pocket, 0.15, 0.85) for pocket in (1, 3)]
    halves = [(pocket, start, start + 0.35) for pocket in (1, 3) for start in (0.1, 0.55)]
    heights = [0.0] * 3 + [1.0] * 3 + [0.06] * 2 + [0.78] * 4
    for edge, (first, start, end) in enumerate(blocks + blocks + pockets + halves, 6):
        share = start + spread * (end - start)
        weights[edge, :, 0, first], weights[edge, :, 0, first + 1] = 1 - share, share
        weights[edge, :, 1, 6] = heights[edge - 6]
    return weights.reshape(-1, 7)


_PLACES = _line_places()
_CENTRED = np.arange(SAMPLES, dtype=np.float32) - (SAMPLES - 1) / 2
# Each line starts a little later than the last, so that together they miss no pixel.
_STAGGER = ((np.arange(LINES) * 5 % LINES + 0.5) / LINES - 0.5)[:, None]
_OUTLINE = slice(BLOCK_BOTTOMS.start * LINES, DECK_TOPS.stop * LINES)


class Scan(NamedTuple):
    """The points across every edge of a sketch, as the network takes them."""

    samples: Array
    """(3, edges, lines, samples): distance behind the face, the ray's place past the sketched
    edge in steps, and whether the pixel is in the image."""
    context: Array
    """(edges, 6): step, pixel size, the rays' slope outward and along, noise, and face height."""
    centres: Array
    """(edges, 2): y and z of the sketched edges."""


class Edges(NamedTuple):
    """Measured edges on a sketch's plane."""

    places: Array
    """(edges, 2): y and z."""
    deviations: Array
    evident: Array
    """Whether depth really steps there. The network also places edges that it only infers."""
    lean: Array
    """How far the face's middle lies behind the plane, and its left end and its top behind that.
    This is for blocks so thin that each of their pixels is mixed."""
    lean_deviations: Array


def scan_edges(frame: DepthFrame, sketch: Sketch) -> Scan:
    """Read the lines of points across each sketched edge."""
    places = _PLACES.dot([*sketch.uprights, sketch.height]).reshape(EDGES, LINES, 2)
    centres = (places[:, 0] + places[:, -1]) / 2
    strides, walks = _walks(*(max(round(_FINEST_STEP / size), 1) for size in sketch.pixel))
    starts = sketch.plane.in_image(frame.camera, places)
    pixels = read_pixels(frame, *whole(starts[..., None] + walks))
    rays = cross(pixels, sketch.plane)

    samples = np.empty((3, EDGES, LINES, SAMPLES), np.float32)
    samples[0], samples[2] = rays.behind, pixels.inside
    past = samples[1]
    past[UPRIGHTS] = rays.y[UPRIGHTS] - centres[UPRIGHTS, :1, None]
    past[6:] = rays.z[6:] - centres[6:, 1:, None]
    steps = np.maximum(np.abs(past[:, 0, -1] - past[:, 0, 0]) / (SAMPLES - 1), 1e-4)
    past *= (OUTWARD / steps)[:, None, None]
    slope_y, slope_z = (
        slope[:, LINES // 2, SAMPLES // 2] for slope in (rays.slope_y, rays.slope_z)
    )
    context = np.empty((EDGES, 6), np.float32)
    context[:, 0], context[:, 1] = steps, steps / strides
    context[:, 2] = np.where(IS_UPRIGHT, slope_y, slope_z) * OUTWARD
    context[:, 3] = np.where(IS_UPRIGHT, slope_z, np.abs(slope_y))
    context[:, 4:] = sketch.noise, sketch.height
    return Scan(samples, context, centres)


@functools.lru_cache(maxsize=16)
def _walks(stride_across: int, stride_up: int) -> tuple[Array, Array]:
    """Each edge's stride, and its samples' columns and rows from where each line crosses it."""
    strides = np.where(IS_UPRIGHT, float(stride_across), float(stride_up))
    # Both y and z run against the image's axes.
    along = (_CENTRED * -OUTWARD[:, None] * strides[:, None])[:, None]
    walk = along + _STAGGER * (strides - 1)[:, None, None]
    return strides, walk * np.array([IS_UPRIGHT, ~IS_UPRIGHT])[..., None, None]


def locate_edges(model: Model, sketch: Sketch, scan: Scan) -> Edges:
    """Move each sketched edge to where the points say that it is."""
    feeds = {"samples": scan.samples[None], "context": scan.context[None]}
    found, deviations = (output[0].astype(np.float64) for output in model.run(feeds))
    places, offsets = scan.centres.copy(), found[:EDGES] * OUTWARD
    places[UPRIGHTS, 0] += offsets[UPRIGHTS]
    places[6:, 1] += offsets[6:]
    evident = _evident(scan, found[:EDGES] / scan.context[:, 0], sketch.jitter)
    return Edges(places, deviations[:EDGES], evident, found[EDGES:], deviations[EDGES:])


def _evident(scan: Scan, offsets: Array, jitter: float) -> Array:
    """Whether most lines leave the plane within a few steps past each edge."""
    # Samples go first: NumPy is slow along a short last axis.
    behind, past, inside = scan.samples.reshape(3, -1, SAMPLES).transpose(0, 2, 1).copy()
    past -= offsets.astype(np.float32).repeat(LINES)
    depth = np.abs(behind)
    # The floor or a load may meet a face's outline in front of it. An opening lies behind.
    behind[:, _OUTLINE] = depth[:, _OUTLINE]
    beyond = (behind * inside * ((past > -0.2) & (past < 5))).max(0).reshape(EDGES, LINES)
    depth[(past <= -5) | (past >= 0.4)] = NO_RETURN
    solid = depth.min(0).reshape(EDGES, LINES)
    steps = beyond - 1.5 * solid > 0.006 + 2 * jitter
    # A thin deck's pixels are all mixed with what lies behind it, but a thick one must be there.
    mixing = _MIXING * max(float(scan.context[-1, 1]) - _FINEST_STEP, 0)
    steps[POCKET_TOPS] &= solid[POCKET_TOPS] < 0.04 + 3 * jitter + mixing
    evident: Array = steps.sum(1) >= LINES // 2
    return evident
