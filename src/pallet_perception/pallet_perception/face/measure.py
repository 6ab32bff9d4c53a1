"""One detection in, one measured pallet out."""

from __future__ import annotations

import math

import numpy as np

from depot_core.arrays import Array
from depot_core.covariance import rotated_covariance
from depot_core.frame import DepthFrame
from depot_core.inference import Model
from pallet_perception.catalogue import Catalogue
from pallet_perception.detector import Detection
from pallet_perception.face.confirm import confirm_layout, confirm_pose, confirm_sketch
from pallet_perception.face.edges import DECK_TOPS, locate_edges, scan_edges
from pallet_perception.face.ends import confirm_ends
from pallet_perception.face.floor import floor_up
from pallet_perception.face.layout import (
    CENTRE_HALF,
    HALF_WIDTH,
    HEIGHT,
    POCKET_BOTTOM,
    POCKET_END,
    POCKET_TOP,
    fit_layout,
    redrawn,
)
from pallet_perception.face.pockets import inspect_pockets
from pallet_perception.face.pose import solve_pose
from pallet_perception.face.sketch import sketch_face
from pallet_perception.face.surface import fit_surface, read_face
from pallet_perception.face.tines import behind_tines, without_tines_at_face
from pallet_perception.forks import TineMask
from pallet_perception.result import Pallet
from pallet_perception.settings import PalletSettings

# A pallet of no known type is searched this deep; further in could be the wall behind it.
_SHORTEST_PALLET = 0.75


def measure_face(
    frame: DepthFrame,
    detection: Detection,
    edge_model: Model,
    catalogue: Catalogue,
    settings: PalletSettings,
    tines: TineMask | None,
) -> Pallet:
    """Fit the face in the frame's original points, or raise `NotAFace` with the reason."""
    erased = None if tines is None else without_tines_at_face(frame, detection.corners, tines)
    if erased is not None:
        frame = erased
    sketch = sketch_face(frame, detection.corners)
    confirm_sketch(sketch, settings.max_yaw)
    for is_last_try in (False, True):
        scan = scan_edges(frame, sketch)
        edges = locate_edges(edge_model, sketch, scan)
        layout = fit_layout(sketch, edges)
        better = None if is_last_try else redrawn(sketch, layout)
        if better is None:
            break
        sketch = better
    confirm_layout(layout, scan)
    pixels = read_face(frame, sketch, layout.values)
    surface = fit_surface(pixels, sketch, layout.values)
    up_deviation = math.radians(settings.up_deviation)
    up = floor_up(frame, sketch.plane, layout.values) if frame.up is None else frame.up
    pose = solve_pose(sketch, edges, layout, surface, up, up_deviation)
    confirm_pose(pose, sketch, edges, surface, settings)
    confirm_ends(frame, sketch, layout, pose)

    v, found = pose.values.tolist(), layout.found
    half, outer, centre = v[HALF_WIDTH], v[HALF_WIDTH] - v[POCKET_END], 2 * v[CENTRE_HALF]
    # Of two ends that disagree, either may be the one that is hidden, broken or a neighbour's.
    has_width = not (layout.astray[0] or layout.astray[5])
    left, right = (outer if has_width and found[end] else None for end in (0, 5))
    height = v[HEIGHT] if any(found[DECK_TOPS]) else None
    # A name needs both blocks measured: many pallets share a pocket's size.
    entry = has_width and catalogue.match(
        (outer, centre),
        v[POCKET_END] - v[CENTRE_HALF],
        v[POCKET_TOP] - v[POCKET_BOTTOM],
        height,
        settings.type_tolerance,
    )
    length = entry.length if entry else _SHORTEST_PALLET
    if tines is not None and erased is not None:
        pixels = behind_tines(pixels, tines)
    outline = pose.plane.points(
        np.array([[half, v[HEIGHT]], [-half, v[HEIGHT]], [-half, 0], [half, 0]])
    )
    return Pallet(
        score=detection.score,
        bbox=source_box(frame, frame.camera.project(outline)),
        position=pose.plane.origin,
        rotation=pose.plane.rotation,
        covariance=rotated_covariance(pose.covariance, pose.plane.rotation),
        face_width=2 * half if has_width else None,
        face_height=height,
        blocks=(left, centre, right),
        pockets=inspect_pockets(pixels, pose, sketch.pixel, surface, length, settings.clear_depth),
        pallet_type=entry.name if entry else None,
        length=entry.length if entry else None,
        outline=outline,
    )


def source_box(frame: DepthFrame, corners: Array) -> tuple[float, float, float, float]:
    """The box around pixels of the frame's grid, in the source image and within it."""
    corners = np.minimum(np.maximum(corners, 0), (frame.camera.width - 1, frame.camera.height - 1))
    if frame.source_pixels is not None:
        columns, rows = np.rint(corners).astype(int).T
        corners = frame.source_pixels[rows, columns]
    xs, ys = corners.T.tolist()
    return min(xs), min(ys), max(xs), max(ys)
