"""Where a still camera is, from the floor and a pallet that stands square before the forks.

The ground frame has its origin on the floor under the middle of the pallet's face, with +x into
the pallet and +z up.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Sequence

import numpy as np
from transforms3d.euler import euler2mat

from depot_core.arrays import Array
from depot_core.bend import describe_bend, is_bent
from depot_core.errors import CalibrationError
from depot_core.frame import DepthFrame
from depot_core.planes import Plane, largest_planes, refit, sample_points
from depot_core.points import Box, transformed
from depot_core.transforms import heading, inverse, moved, rigid_transform
from pallet_perception.forks import Forks
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.result import Pallet

_PLANES_TRIED = 5
_FRAMES_TRIED = 3
# How nearly a pallet that stands on a plane has its base on it, and its z along the normal.
_STANDING_GAP, _STANDING_COSINE = 0.04, math.cos(math.radians(8))
# In the ground frame. Light that bounces off the pallet spoils the floor next to it.
_NEAR_TRUCK = Box((-6.0, -2.0, -0.15), (1.5, 2.0, 0.15))
_AT_PALLET = Box((-0.15, -0.9, -1.0), (9.0, 0.9, 1.0))
_TINE_MARGIN = 0.05
_FLOOR_CELL, _LEAST_FLOOR_AREA = 0.1, 0.4
_MOST_TILT_DEVIATION, _MOST_YAW_DEVIATION = math.radians(0.5), math.radians(1.0)
# A change counts as movement past these, and past so many deviations of the noise.
_STILL = np.array([0.004, 0.004, 0.004, math.radians(0.15)])
_NOISE_DEVIATIONS = 5


@dataclass(frozen=True)
class Survey:
    """A camera's place in the ground frame."""

    pose: Array
    """4x4, of the optical frame."""
    deviations: Array
    """Standard, along and then about the ground frame's x, y and z."""
    frames_used: int
    floor_area: float
    """Square metres."""


def survey(
    frames: Sequence[DepthFrame], pipeline: PalletPipeline, forks: Forks, gap: float
) -> Survey:
    """`gap` is from the tips to the face. Raises CalibrationError, with the cause, when unsure."""
    as_range = pipeline.settings.depth_is_range
    tried = frames[:: math.ceil(len(frames) / _FRAMES_TRIED)]
    if 2 * sum(is_bent(frame, as_range) for frame in tried) > len(tried):
        raise CalibrationError("; ".join(describe_bend(as_range)))
    rough_floor, rough_ground = _first_look(tried, pipeline)
    # Movement also blurs the floor, and is the cause to name.
    _check_still(rough_ground, _lone_pallets(frames, pipeline, rough_floor))

    points = np.concatenate([sample_points(frame) for frame in frames])
    floor = _Floor(points[:: math.ceil(len(frames) / 8)], rough_ground, forks, gap)
    pallets = _lone_pallets(frames, pipeline, floor.plane)
    ground = _ground_frame(floor.plane, pallets[0])
    offsets = _offsets(ground, pallets)
    x, y, base_height, yaw = np.median(offsets, axis=0)
    pose = inverse(ground @ rigid_transform(euler2mat(0, 0, yaw), (x, y, 0)))

    along, across, turning = _level_deviations(pose, pallets, offsets)
    if turning > _MOST_YAW_DEVIATION:
        raise CalibrationError(
            f"the pallet's yaw is unsure by {math.degrees(turning):.1f} degrees; "
            "set a sound pallet with wide blocks nearer the camera"
        )
    # A floor that misses the pallet's base has an error that all of its parts share.
    tilt = base_height / pose[0, 3]
    upright = np.hypot(floor.deviations, (base_height, 0, tilt))
    deviations = np.array([along, across, *upright, turning])
    return Survey(pose, deviations, len(pallets), floor.area)


class _Floor:
    """The floor around the forks and the pallet, and how far its quarters disagree."""

    def __init__(self, points: Array, ground: Array, forks: Forks, gap: float) -> None:
        places = transformed(inverse(ground), points.T)
        usable = _NEAR_TRUCK.holds(places) & ~_AT_PALLET.holds(places)
        # Lowered tines are as level as the floor, and nearly as low.
        from_heel = places * [[1], [1], [0]] + [[gap + forks.length], [0], [0]]
        for tine in forks.tines:
            usable &= ~tine.grown(_TINE_MARGIN).holds(from_heel)
        planes = largest_planes(points[usable], 1)
        if not planes or planes[0][0].normal @ ground[:3, 2] < _STANDING_COSINE:
            raise _too_little_floor(0.0)
        self.plane, points = planes[0]
        along, across, _ = transformed(inverse(ground), points.T)
        cells = np.floor(np.column_stack([along, across]) / _FLOOR_CELL)
        self.area = len(np.unique(cells, axis=0)) * _FLOOR_CELL**2
        if self.area < _LEAST_FLOOR_AREA:
            raise _too_little_floor(self.area)
        quarters = 2 * (along > np.median(along)) + (across > np.median(across))
        self.deviations = self._jackknife(points, quarters, ground)
        """Of the camera's height, and of the tilt about the ground frame's x and y."""
        if self.deviations[1:].max() > _MOST_TILT_DEVIATION:
            raise CalibrationError(
                "the floor reads bent: its parts leave the tilt unsure by "
                f"{math.degrees(self.deviations[1:].max()):.1f} degrees; find a flat, matt floor "
                "away from walls, and check the camera's own calibration"
            )

    def _jackknife(self, points: Array, quarters: Array, ground: Array) -> Array:
        """Neighbouring points share their errors, so only large parts count as independent."""
        estimates = []
        for quarter in range(4):
            plane = refit(self.plane, points[quarters != quarter])
            if plane is None:
                raise _too_little_floor(self.area)
            forward, left, _ = plane.normal @ ground[:3, :3]
            estimates.append((plane.distance, left, forward))
        deviations: Array = np.std(estimates, axis=0) * math.sqrt(len(estimates) - 1)
        return deviations


def _too_little_floor(area: float) -> CalibrationError:
    return CalibrationError(
        f"too little floor is in view before the pallet: {area:.2f} m2, and {_LEAST_FLOOR_AREA} "
        "are needed; back the truck away, or lower the camera"
    )


def _first_look(frames: Sequence[DepthFrame], pipeline: PalletPipeline) -> tuple[Plane, Array]:
    """A plane that a pallet stands on, and its ground frame. The camera may be any way up."""
    for frame in frames:
        for plane, _ in largest_planes(sample_points(frame), _PLANES_TRIED):
            pallets = _standing(pipeline.process(replace(frame, up=plane.normal)).pallets, plane)
            if pallets:
                return plane, _ground_frame(plane, pallets[0])
    results = [pipeline.process(frame) for frame in frames]
    if any(result.pallets for result in results):
        raise CalibrationError(
            "too little floor is in view: a pallet is seen, but not the floor that it stands on"
        )
    reasons = [refused.reason for result in results for refused in result.unconfirmed]
    hint = f" (one was refused: {reasons[0]})" if reasons else ""
    raise CalibrationError(f"no pallet is seen on the floor{hint}; its whole face must be in view")


def _standing(pallets: Sequence[Pallet], floor: Plane) -> list[Pallet]:
    return [
        pallet
        for pallet in pallets
        if abs(floor.heights(pallet.position)) < _STANDING_GAP
        and pallet.rotation[:, 2] @ floor.normal > _STANDING_COSINE
    ]


def _lone_pallets(
    frames: Sequence[DepthFrame], pipeline: PalletPipeline, floor: Plane
) -> list[Pallet]:
    """The pallet of each frame that shows just one on the floor."""
    seen = [pipeline.process(replace(frame, up=floor.normal)).pallets for frame in frames]
    standing = [_standing(pallets, floor) for pallets in seen]
    counts = Counter(min(len(pallets), 2) for pallets in standing)
    if 5 * counts[2] > len(frames):
        raise CalibrationError(
            f"{max(map(len, standing))} pallets stand in view; leave only the one before the forks"
        )
    if 2 * counts[1] <= len(frames):
        raise CalibrationError(
            f"a pallet is seen on the floor in only {counts[1]} of {len(frames)} frames; "
            "keep the truck still, with the whole face in view"
        )
    return [pallets[0] for pallets in standing if len(pallets) == 1]


def _ground_frame(floor: Plane, pallet: Pallet) -> Array:
    """4x4, in the optical frame."""
    left = np.cross(floor.normal, pallet.rotation[:, 0])
    left /= np.linalg.norm(left)
    axes = np.column_stack([np.cross(left, floor.normal), left, floor.normal])
    height = float(floor.heights(pallet.position))
    return moved(rigid_transform(axes, pallet.position), (0, 0, -height))


def _offsets(ground: Array, pallets: Sequence[Pallet]) -> Array:
    """Each pallet's x, y, z and yaw in a ground frame."""
    poses = [inverse(ground) @ rigid_transform(p.rotation, p.position) for p in pallets]
    return np.array([(*pose[:3, 3], heading(pose)) for pose in poses])


def _covariance(pose: Array, pallets: Sequence[Pallet]) -> Array:
    """Of one frame's x, y, z and yaw of the pallet, seen from a camera with that pose."""
    levelled = np.kron(np.eye(2), pose[:3, :3])[[0, 1, 2, 5]]
    covariance: Array = levelled @ np.mean([p.covariance for p in pallets], axis=0) @ levelled.T
    return covariance


def _check_still(ground: Array, pallets: Sequence[Pallet]) -> None:
    offsets = _offsets(ground, pallets)
    noise = np.sqrt(np.diag(_covariance(inverse(ground), pallets)))
    if len(offsets) > 5:
        # Much of that deviation is bias. Steady motion does not change the step between frames.
        jitter = np.median(np.abs(np.diff(offsets, 2, axis=0)), axis=0) / (0.6745 * math.sqrt(6))
        noise = np.minimum(noise, jitter)
    parts = np.array_split(offsets, min(len(offsets), 3))
    change = np.ptp([np.median(part, axis=0) for part in parts], axis=0)
    if (change > _STILL + _NOISE_DEVIATIONS * noise / math.sqrt(len(parts[-1]))).any():
        raise CalibrationError(
            f"the truck, its mast or the pallet moved: by {1000 * np.linalg.norm(change[:3]):.0f} "
            f"mm and {math.degrees(change[3]):.1f} degrees; keep them still"
        )


def _level_deviations(pose: Array, pallets: Sequence[Pallet], offsets: Array) -> Array:
    """Of the camera's x, y and yaw. More frames remove the noise, and not a still view's bias."""
    x, y, _ = pose[:3, 3]
    # A wrong yaw swings the camera round the pallet.
    lever = np.array([[1, 0, 0, -y], [0, 1, 0, x], [0, 0, 0, 1]])
    variances = np.diag(lever @ _covariance(pose, pallets) @ lever.T)
    noise = np.var(offsets @ lever.T, axis=0)
    deviations: Array = np.sqrt(np.maximum(variances - noise, variances / 4) + noise / len(pallets))
    return deviations
