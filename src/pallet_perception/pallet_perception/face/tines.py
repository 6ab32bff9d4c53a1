"""Keeps the truck's own tines out of the measuring of a face."""

from __future__ import annotations

import dataclasses

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from pallet_perception.face.sampling import Pixels, read_pixels, whole
from pallet_perception.forks import TineMask

# Further out than this, the fit takes a tine for what it is: something that hides the face.
_NEAR_THE_FACE = 0.15
_ALONG_THE_DECK = np.linspace(0.1, 0.9, 9)[:, None]
_WINDOW_MARGIN = 0.5
_AT_THE_LENS = np.float32(0.001)


def without_tines_at_face(frame: DepthFrame, corners: Array, tines: TineMask) -> DepthFrame | None:
    """No return where tines are in or just before the pockets, or they would pass for blocks.

    None if they are nowhere near.
    """
    left, right = 0.85 * corners[:2] + 0.15 * corners[[3, 2]]
    deck = read_pixels(frame, *whole(left + _ALONG_THE_DECK * (right - left)).T.copy()).depth
    nearest = deck[deck > 0].min(initial=np.inf) - _NEAR_THE_FACE
    if tines.reach < nearest:
        return None
    margin = _WINDOW_MARGIN * np.abs(corners[3] - corners[0]).max()
    size = frame.camera.width, frame.camera.height
    (x0, y0), (x1, y1) = whole(np.clip([corners.min(0) - margin, corners.max(0) + margin], 0, size))
    window = read_pixels(frame, *np.meshgrid(np.arange(x0, x1), np.arange(y0, y1)))
    depth = frame.depth.copy()
    depth[y0:y1, x0:x1][tines.holds(window.rays * window.depth) & (window.depth > nearest)] = 0
    return dataclasses.replace(frame, depth=depth)


def behind_tines(pixels: Pixels, tines: TineMask) -> Pixels:
    """The tines' pixels moved up to the lens, where they hide a pocket without being in it."""
    depth = np.where(tines.covers(pixels.rays, pixels.depth), _AT_THE_LENS, pixels.depth)
    return pixels._replace(depth=depth)
