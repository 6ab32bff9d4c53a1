"""Whether the floor is where TF says it is."""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from depot_core.doctor.cameras import Camera, Setup
from depot_core.doctor.findings import Finding, error, warning
from depot_core.doctor.pictures import View
from depot_core.planes import Plane, largest_planes, sample_points
from depot_core.transforms import TransformError

_PLANES = 4
# Of a frame's returns: a plane that counts, and more than a shiny floor's reflections.
_LEAST_SHARE, _MOST_UNDERGROUND = 0.15, 0.25
# A base frame may be at the height of an axle.
_UNDERGROUND = 0.3
_MOST_TILT, _WALL_TILT = 2.0, 40.0
_REMEDY = "measure the mount with `depot calibrate`; a mast's lift and tilt must be in TF"


class _Sighting(NamedTuple):
    camera_height: float
    """By TF."""
    underground: float
    """The share of returns that TF puts under the floor."""
    tilt: float | None
    """Degrees from TF's level to the most level plane; None if all are walls."""
    floor_distance: float | None


def check_floor(camera: Camera, setup: Setup, views: Sequence[View]) -> Iterator[Finding]:
    sightings = [found for view in views if (found := _sighting(camera, setup, view))]
    tilted = [one.tilt for one in sightings if one.tilt and one.tilt > _MOST_TILT]
    sunk = [one for one in sightings if one.underground > _MOST_UNDERGROUND]
    if 2 * len(tilted) > len(sightings):
        problem = f"TF's up is {np.median(tilted):.1f} degrees off the floor in {camera.name}"
        yield warning("frames", problem, _REMEDY)
    elif 2 * len(sunk) > len(sightings):
        height, share, _, distance = sunk[0]
        if distance is None:
            problem = (
                f"TF's up disagrees with {camera.name}: {share:.0%} of it lies under the floor"
            )
            yield error("frames", f"{problem}, as when a camera is on its side", _REMEDY)
            return
        problem = f"{camera.name} sees the floor {distance:.2f} m down, and TF says {height:.2f} m"
        # Cameras count in quarters and tenths of a millimetre too.
        scale = next((n for n in (4, 10) if abs(distance - n * height) < 0.15 * distance), None)
        if scale is None:
            yield error("frames", problem, _REMEDY)
        else:
            remedy = f"set depth_unit to 1/{scale} of the present unit, or else {_REMEDY}"
            yield error("units", f"{problem}: {scale} times as far", remedy)


def _sighting(camera: Camera, setup: Setup, view: View) -> _Sighting | None:
    frame, placement = view
    try:
        tree = camera.transforms.tree
        to_base = tree.lookup(setup.node.base_frame, camera.frame_id, frame.stamp or None)
    except TransformError:
        return None
    pose, points = to_base @ placement.optical_to_source, sample_points(frame)
    if not len(points):
        return None
    expected = Plane(pose[2, :3], float(pose[2, 3]))
    underground = float(np.mean(expected.heights(points) < -_UNDERGROUND))
    tilts = {
        plane.distance: math.degrees(math.acos(np.clip(plane.normal @ expected.normal, -1, 1)))
        for plane, on_it in largest_planes(points, _PLANES)
        if len(on_it) >= _LEAST_SHARE * len(points)
    }
    tilt = min((tilt for tilt in tilts.values() if tilt < _WALL_TILT), default=None)
    lowest = max((distance for distance in tilts if tilts[distance] <= _MOST_TILT), default=None)
    return _Sighting(expected.distance, underground, tilt, lowest)
