"""Whether a face really ends where it seems to.

The inner halves of two pallets that stand side by side also read block, pocket, block, pocket,
block, and forks sent there would lift both. When their outer halves are out of view, only the
decks tell: they run on past such a face's ends, over more pockets.
"""

from __future__ import annotations

import numpy as np

from depot_core.frame import DepthFrame
from pallet_perception.face.algebra import middle
from pallet_perception.face.layout import (
    CENTRE_HALF,
    HALF_WIDTH,
    HEIGHT,
    POCKET_BOTTOM,
    POCKET_END,
    POCKET_TOP,
    Layout,
)
from pallet_perception.face.pose import Pose
from pallet_perception.face.sampling import NotAFace, cross, read_pixels, whole
from pallet_perception.face.sketch import Sketch

# Further than the deck of a winged pallet stands out.
_PAST_THE_END = np.linspace(0.012, 0.14, 8)
_ALONG_A_POCKET = np.linspace(0.2, 0.8, 4)
# With this much in view past both ends, the detector has seen any further pockets itself.
_CONTEXT = 0.5


def confirm_ends(frame: DepthFrame, sketch: Sketch, layout: Layout, pose: Pose) -> None:
    """Raise `NotAFace` unless a deck is seen to stop at one end, and to run on at neither."""
    v = pose.values.tolist()
    ends_found = layout.found[0], layout.found[5]
    if not any(ends_found):
        raise NotAFace("neither end is seen")
    reach = v[HALF_WIDTH] + _CONTEXT
    left, right = pose.plane.in_image(frame.camera, np.array([[reach, 0], [-reach, 0]]))[0].tolist()
    if all(ends_found) and 0 < left < right < frame.camera.width:
        return

    own = v[CENTRE_HALF] + _ALONG_A_POCKET * (v[POCKET_END] - v[CENTRE_HALF])
    deck, pocket = (v[POCKET_TOP] + v[HEIGHT]) / 2, (v[POCKET_TOP] + v[POCKET_BOTTOM]) / 2
    # (side, place across, three rows about the deck and one through the pockets, y and z)
    places = np.empty((2, len(own) + len(_PAST_THE_END), 4, 2))
    across = np.concatenate([own, v[HALF_WIDTH] + sketch.pixel[0] + _PAST_THE_END])[:, None]
    places[0, :, :, 0], places[1, :, :, 0] = across, -across
    places[..., 1] = deck - 0.6 * sketch.pixel[1], deck, deck + 0.6 * sketch.pixel[1], pocket
    pixels = read_pixels(frame, *whole(pose.plane.in_image(frame.camera, places)))
    behind = cross(pixels, pose.plane).behind
    # A thin deck's pixels are mixed, so the face's own deck says how near a deck reads.
    decks = np.abs(behind[..., :3]).min(-1)
    near = 0.02 + 2 * sketch.jitter + 2 * middle(decks[:, : len(own)].ravel())
    decks, pockets = decks[:, len(own) :], behind[:, len(own) :, 3]
    seen = pixels.inside[:, len(own) :].all(-1) & (pockets > -0.1)
    spans_a_pocket = (decks < near) & (pockets > decks + 0.02)
    is_block = np.abs(pockets) < 0.01 + 2 * sketch.jitter
    # Past a true end come a gap or a neighbour's block first, and only then that one's pocket.
    starts_at_once = spans_a_pocket[:, :2].any(1) & ~is_block[:, :4].any(1)
    spanning, counts = (spans_a_pocket & seen).sum(1) * starts_at_once, seen.sum(1).tolist()
    if any(some > 0.7 * count for some, count in zip(spanning.tolist(), counts)):
        raise NotAFace("the deck runs on past its end")
    if not any(found and count for found, count in zip(ends_found, counts)):
        raise NotAFace("neither end is seen")
