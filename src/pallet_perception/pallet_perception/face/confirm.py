"""The tests that a fitted face must pass before it is given a pose. Each raises `NotAFace`."""

from __future__ import annotations

import math

import numpy as np

from pallet_perception.face.edges import POCKET_TOPS, SAMPLES, Scan
from pallet_perception.face.layout import (
    CENTRE_HALF,
    HALF_WIDTH,
    HEIGHT,
    POCKET_BOTTOM,
    POCKET_END,
    POCKET_TOP,
    YAW,
    Layout,
    Y,
)
from pallet_perception.face.pose import Pose
from pallet_perception.face.sampling import NotAFace, middle
from pallet_perception.face.sketch import Sketch
from pallet_perception.face.surface import Surface
from pallet_perception.settings import PalletSettings

# Metres. Wider than any pallet that a forklift takes, and too narrow for benches and shelves.
_POCKET_WIDTHS, _POCKET_HEIGHTS = (0.16, 0.68), (0.045, 0.19)
_CENTRE_BLOCKS, _OUTER_BLOCKS = (0.012, 0.45), (0.008, 0.42)
_HEIGHTS = (0.07, 0.26)


def confirm_layout(layout: Layout, sketch: Sketch, scan: Scan) -> None:
    """The edges must outline two like pockets under a deck, of a pallet's sizes."""
    v = layout.values.tolist()
    for name, size, (least, most) in (
        ("pocket width", v[POCKET_END] - v[CENTRE_HALF], _POCKET_WIDTHS),
        ("pocket height", v[POCKET_TOP] - v[POCKET_BOTTOM], _POCKET_HEIGHTS),
        ("centre block", 2 * v[CENTRE_HALF], _CENTRE_BLOCKS),
        ("outer block", v[HALF_WIDTH] - v[POCKET_END], _OUTER_BLOCKS),
        ("height", v[HEIGHT], _HEIGHTS),
    ):
        if not least < size < most:
            raise NotAFace(f"{name} of {size * 1000:.0f} mm")

    found = found_edges(layout, sketch)
    if sum(found[left] and found[5 - left] for left in range(3)) < 2:
        cut = not scan.samples[2, :6, :, SAMPLES // 2].all()
        raise NotAFace("cut by the image edge" if cut else "its two halves do not match")
    if not (any(found[14:16]) and any(found[16:18])):
        raise NotAFace("no deck over a pocket")
    # Each line up through a pocket must meet the deck, or something on its way to it.
    nearest = np.abs(scan.samples[0, POCKET_TOPS]).min(-1).ravel()
    if middle(nearest) > 0.03 + 2 * sketch.noise + 12 * max(sketch.pixel[1] - 0.007, 0):
        raise NotAFace("no deck over a pocket")


def found_edges(layout: Layout, sketch: Sketch) -> list[bool]:
    """Whether each edge was really seen, where the face as a whole says that it should be."""
    limit = 0.01 + 0.5 * max(sketch.pixel) + 0.3 * sketch.noise
    found: list[bool] = ((layout.deviations < limit) & (np.abs(layout.misses) < limit)).tolist()
    return found


def confirm_pose(pose: Pose, surface: Surface, settings: PalletSettings) -> None:
    """All three blocks must stand in one plane, facing the camera, and be placed well enough."""
    if min(surface.support) < 0.25 or sum(surface.support) < 1.8:
        raise NotAFace("the blocks are not in one plane")
    yaw = heading_degrees(pose)
    if yaw > settings.max_yaw:
        raise NotAFace(f"turned {yaw:.0f} degrees away")
    across, turn = (math.sqrt(pose.covariance[axis, axis]) for axis in (Y, YAW))
    if across > settings.max_position_deviation or math.degrees(turn) > settings.max_yaw_deviation:
        raise NotAFace("the pose is too unsure")


def heading_degrees(pose: Pose) -> float:
    """The angle between the camera's heading and the way into the pallet, seen from above."""
    forward, left, _ = pose.plane.rotation[2].tolist()
    return abs(math.degrees(math.atan2(left, forward)))
