"""The tests that a fitted face must pass before it is given a pose. Each raises `NotAFace`."""

from __future__ import annotations

import math

from pallet_perception.face.edges import (
    BLOCK_BOTTOMS,
    POCKET_BOTTOMS,
    POCKET_TOPS,
    SAMPLES,
    Edges,
    Scan,
)
from pallet_perception.face.layout import (
    CENTRE_HALF,
    HALF_WIDTH,
    HEIGHT,
    POCKET_BOTTOM,
    POCKET_END,
    POCKET_TOP,
    SAG,
    YAW,
    Layout,
)
from pallet_perception.face.pose import Pose
from pallet_perception.face.sampling import NotAFace, Plane
from pallet_perception.face.sketch import Sketch
from pallet_perception.face.surface import Surface
from pallet_perception.settings import PalletSettings

# Metres. Wider than any pallet that a forklift takes, and too narrow for benches and shelves.
_POCKET_WIDTHS, _POCKET_HEIGHTS = (0.16, 0.68), (0.045, 0.19)
_CENTRE_BLOCKS, _OUTER_BLOCKS = (0.012, 0.45), (0.008, 0.42)
_HEIGHTS = (0.07, 0.26)
# Five rows of pixels on a face. With fewer, furniture passes for a pallet.
_COARSEST_PIXEL = 0.03


def confirm_layout(layout: Layout, scan: Scan) -> None:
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

    found = layout.found
    if sum(found[left] and found[5 - left] for left in range(3)) < 2:
        cut = not scan.samples[2, :6, :, SAMPLES // 2].all()
        raise NotAFace("cut by the image edge" if cut else "its two halves do not match")
    tops = found[POCKET_TOPS]
    if not (any(tops[:2]) and any(tops[2:])):
        raise NotAFace("no deck over a pocket")
    if not any(found[BLOCK_BOTTOMS] + found[POCKET_BOTTOMS]):
        raise NotAFace("its base is not seen")


def confirm_pose(
    pose: Pose, sketch: Sketch, edges: Edges, surface: Surface, settings: PalletSettings
) -> None:
    """All three blocks must stand in one plane, facing the camera, and be placed well enough."""
    # Only a camera that distorts the face within each block bends it as a whole.
    is_bent = abs(pose.values[SAG]) > 0.015 + 1.5 * surface.noise + 6 * surface.distortion
    # The edge locator knows the plane of a true face closely, unless the camera distorts it.
    is_strange = edges.lean_deviations[0] > 0.022 + 1.5 * surface.distortion
    if (
        is_bent
        or is_strange
        or min(surface.block_support) < 0.35
        or sum(surface.block_support) < 1.8
    ):
        raise NotAFace("the blocks are not in one plane")
    if surface.noise > 0.008 + 1.7 * sketch.jitter:
        raise NotAFace("the face is not flat")
    if surface.deck_support < 0.4:
        raise NotAFace("the deck is not in the blocks' plane")
    _confirm_heading(pose.plane, settings.max_yaw)
    yaw_deviation = math.degrees(math.sqrt(pose.covariance[YAW, YAW]))
    if (
        pose.across_deviation > settings.max_position_deviation
        or yaw_deviation > settings.max_yaw_deviation
    ):
        raise NotAFace("the pose is too unsure")


def confirm_sketch(sketch: Sketch, max_yaw: float) -> None:
    """Spare the fit of faces that cannot get a pose: side faces, and those of too few pixels."""
    if sketch.pixel[1] > _COARSEST_PIXEL:
        raise NotAFace("too small in the image")
    _confirm_heading(sketch.plane, max_yaw + 3)


def _confirm_heading(plane: Plane, max_yaw: float) -> None:
    """Seen from above, the way into the pallet must be within `max_yaw` degrees of the camera's."""
    forward, left, _ = plane.rotation[2].tolist()
    yaw = abs(math.degrees(math.atan2(left, forward)))
    if yaw > max_yaw:
        raise NotAFace(f"turned {yaw:.0f} degrees away")
