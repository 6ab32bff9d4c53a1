"""Points in no known order, put on an ideal grid."""

from __future__ import annotations

import itertools

import numpy as np

from depot_core import lattice
from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.pinhole import Pinhole
from depot_core.resampling import ideal_rays

_MIN_POINTS = 16
# Coordinates rounded to the millimetre blur the lattice of nearer points.
_PRECISE_DEPTH = 0.8
_MIN_PRECISE_POINTS = 256
_SIDES = tuple(itertools.product((-1, 0, 1), repeat=2))
_OPPOSED_SIDES = tuple(pair for pair in itertools.combinations(_SIDES, 2) if np.dot(*pair) < 0)
_CAMERA_OF_EMPTY_CLOUDS = Pinhole(176, 144, 150.0, 150.0, 87.5, 71.5)


def frame_from_rays(rays: Array, depths: Array, known_camera: Pinhole | None) -> DepthFrame:
    """The frame for returns given as float32 rays (2, count) and depths (count,)."""
    camera = _choose_camera(rays, depths, known_camera)
    if camera is None:
        camera = known_camera or _CAMERA_OF_EMPTY_CLOUDS
    positions = _positions(rays, camera)
    cells = np.rint(positions)
    offsets = positions - cells
    kept = _is_inside(cells[0], cells[1], camera) & _is_trusted(offsets, depths)
    if not kept.all():
        rays, depths, offsets, cells = (
            values.compress(kept, axis=-1) for values in (rays, depths, offsets, cells)
        )
    columns, rows = cells.astype(np.int32)
    depth = np.zeros((camera.height, camera.width), np.float32)
    if np.abs(offsets).max(initial=0) < lattice.EXACT_CELLS:
        depth.reshape(-1)[rows * camera.width + columns] = depths
        return DepthFrame(depth, camera)

    owners = _nearest_points(columns, rows, offsets, camera)
    filled = np.flatnonzero(owners >= 0)
    points = owners[filled]
    depth.reshape(-1)[filled] = depths[points]
    exact_rays = ideal_rays(camera)
    for axis in range(2):
        exact_rays.reshape(-1, 2)[filled, axis] = rays[axis, points]
    return DepthFrame(depth, camera, exact_rays)


def _choose_camera(rays: Array, depths: Array, known_camera: Pinhole | None) -> Pinhole | None:
    chosen = np.flatnonzero(depths >= _PRECISE_DEPTH)
    if chosen.size < _MIN_PRECISE_POINTS:
        chosen = np.flatnonzero(depths >= lattice.MIN_FIT_DEPTH)
    if chosen.size < _MIN_POINTS:
        return None
    sample = rays[:, chosen[lattice.sample_indices(chosen.size)]]
    if known_camera is not None and _could_have_made(known_camera, sample):
        return known_camera
    found = lattice.find_lattice(sample)
    if found is None:
        return _camera_of_same_pitch(rays.compress(depths >= lattice.MIN_FIT_DEPTH, axis=1))
    positions = _positions(rays, found)
    trusted = rays.compress(_is_trusted(positions - np.rint(positions), depths), axis=1)
    return lattice.grid_around(trusted, np.array([found.fx, found.fy]), (found.cx, found.cy))


def _could_have_made(camera: Pinhole, rays: Array) -> bool:
    positions = _positions(rays, camera)
    columns, rows = np.rint(positions)
    # Rays of a decimated copy lie on the camera's pixels too, but would leave holes.
    has_neighbours = all((np.diff(np.unique(axis)) == 1).any() for axis in (columns, rows))
    fits = lattice.lies_on_cells(positions) and bool(_is_inside(columns, rows, camera).all())
    return fits and has_neighbours


def _is_trusted(offsets: Array, depths: Array) -> Array:
    """Junk near the origin differs from a near return by lying off the lattice."""
    is_exact = np.maximum(np.abs(offsets[0]), np.abs(offsets[1])) < lattice.EXACT_CELLS
    trusted: Array = is_exact | (depths >= lattice.MIN_FIT_DEPTH)
    return trusted


def _camera_of_same_pitch(rays: Array) -> Pinhole | None:
    focal_lengths = lattice.estimate_focal_lengths(rays)
    if focal_lengths is None:
        return None
    # A few stray points far outside the view must not blow up the grid.
    sample = rays[:, lattice.sample_indices(rays.shape[1])]
    low, high = np.percentile(sample, (0.5, 99.5), axis=1)[..., None]
    reach = 0.15 * (high - low)
    in_view = ((rays >= low - reach) & (rays <= high + reach)).all(axis=0)
    return lattice.grid_around(rays.compress(in_view, axis=1), focal_lengths, (0.0, 0.0))


def _positions(rays: Array, camera: Pinhole) -> Array:
    positions = rays * np.array([[camera.fx], [camera.fy]], np.float32)
    positions += np.array([[camera.cx], [camera.cy]], np.float32)
    return np.asarray(positions)


def _is_inside(columns: Array, rows: Array, camera: Pinhole) -> Array:
    return (columns >= 0) & (columns < camera.width) & (rows >= 0) & (rows < camera.height)


def _nearest_points(columns: Array, rows: Array, offsets: Array, camera: Pinhole) -> Array:
    """For each cell of the flattened grid, the index of its point, or -1."""
    # A border of one cell spares the neighbours any bounds check.
    stride = camera.width + 2
    owners = np.full(stride * (camera.height + 2), -1, np.intp)
    own_cells = (rows + 1) * stride + columns + 1
    _assign_nearest(owners, own_cells, np.arange(own_cells.size), offsets)
    if not lattice.lies_on_cells(offsets):
        _bridge_gaps(owners, own_cells, offsets, stride)
    return owners.reshape(-1, stride)[1:-1, 1:-1].reshape(-1)


def _bridge_gaps(owners: Array, own_cells: Array, offsets: Array, stride: int) -> None:
    """Fill the cells that caught no point only because the sensor's pitch is coarser there.

    Such a cell has points less than a cell away on opposite sides, which a missing return has not.
    """
    is_empty = owners < 0
    leaning = np.sign(offsets).astype(np.int32)
    reached_from = np.zeros((3, 3, owners.size), bool)
    offers = []
    for across, down in ((1, 0), (0, 1), (1, 1)):
        cells = own_cells + across * leaning[0] + down * stride * leaning[1]
        points = np.flatnonzero(is_empty[cells])
        steps = leaning[:, points] * np.array([[across], [down]])
        reached_from[steps[0], steps[1], cells[points]] = True
        offers.append((cells[points], points, offsets[:, points] - steps))
    is_between = np.zeros_like(is_empty)
    for one_side, other_side in _OPPOSED_SIDES:
        is_between |= reached_from[one_side] & reached_from[other_side]
    cells, points, misses = (np.concatenate(parts, axis=-1) for parts in zip(*offers))
    taken = is_between[cells]
    _assign_nearest(owners, cells[taken], points[taken], misses[:, taken])


def _assign_nearest(owners: Array, cells: Array, points: Array, misses: Array) -> None:
    """Give each of the cells the point that misses its centre least."""
    # The last write to a cell stays, and bytes sort in linear time.
    closeness = (255 - 127 * (np.square(misses[0]) + np.square(misses[1]))).astype(np.uint8)
    order = np.argsort(closeness, kind="stable")
    owners[cells[order]] = points[order]
