"""Gives each pallet an id that lasts for as long as it is surely the same pallet."""

from __future__ import annotations

import itertools
import math
from typing import Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.frame_names import free_slot
from depot_core.placement import Placement
from depot_core.transforms import JUMP_BACK_SECONDS, inverse
from pallet_perception.forks import TineMask
from pallet_perception.result import Pallet
from pallet_perception.tracking.odometry import Motion
from pallet_perception.tracking.presence import is_displaced, is_seen_through
from pallet_perception.tracking.track import Sighting, Track

# Along a pallet's own x, y and z. Each is under half the least distance between two pallets.
_GATE = np.array([0.25, 0.25, 0.055])
_GATE_COSINE = math.cos(math.radians(20))
# A track less sure of its place than this could be taken for its neighbour.
_MOST_DEVIATION = 0.07
_KEPT_SECONDS = 60.0
_BRIEFLY_SECONDS = 0.5
_MOST_LATE_FRAMES = 30
_ABSENT_SECONDS = 0.3
_MOST_TRACKS = 128


class Tracker:
    """Works in the fixed frame. With none it works in the camera's, and fuses nothing."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.breaks = 0
        """Counts the times that remembered poses stopped being comparable with new ones."""
        self.elapsed = 0.0
        """Seconds between the last two frames."""
        self._numbers = itertools.count()
        self._anchor, self.is_fixed = "", False
        self._camera = np.eye(4)
        self._late_frames = 0
        self._stamp: float | None = None

    def update(
        self, pallets: Sequence[Pallet], placement: Placement, stamp: float, drift: float
    ) -> list[Track]:
        """The track of each of a frame's pallets."""
        self.elapsed = 0.0 if self._stamp is None else max(stamp - self._stamp, 0.0)
        is_fixed = not placement.not_fixed_because
        self._late_frames = self._late_frames + 1 if self.is_fixed and not is_fixed else 0
        if 0 < self._late_frames < _MOST_LATE_FRAMES and self.elapsed < _BRIEFLY_SECONDS:
            return self._recognise(pallets)
        if self._stamp is not None and stamp < self._stamp - JUMP_BACK_SECONDS:
            # Ids are not used again, so that no one selects a new pallet by an old id.
            self.tracks = []
            self.breaks += 1

        camera = placement.optical_to_anchor
        sightings = [Sighting.of(pallet, camera) for pallet in pallets]
        motion = Motion(self._camera, camera, self.elapsed, drift)
        is_same_frame = (placement.anchor, is_fixed) == (self._anchor, self.is_fixed)
        if not is_same_frame or (motion.is_too_fast and self._camera_stayed(pallets, sightings)):
            self._move_with_camera(camera)
            motion = Motion(camera, camera, self.elapsed, drift)
        self._anchor, self.is_fixed = placement.anchor, is_fixed
        self._camera, self._stamp = camera, stamp

        self.tracks = [track for track in self.tracks if self._predict(track, motion)]
        matches = self._match(sightings)[0]
        for index, track in matches.items():
            if is_fixed:
                track.fuse(sightings[index], self.elapsed)
            else:
                track.replace(sightings[index])
        return [matches.get(index) or self._start(found) for index, found in enumerate(sightings)]

    def drop_absent(self, frame: DepthFrame, mask: TineMask | None) -> None:
        """After `update`: end the tracks of pallets that the frame shows to be gone."""
        seen = [Sighting.of(t.pallet, self._camera) for t in self.tracks if t.in_last_frame]
        for track in self.tracks:
            if not track.in_last_frame:
                gone = is_seen_through(track, frame, self._camera, mask)
                track.absence.update(gone or is_displaced(track, seen), self.elapsed)
        self.tracks = [track for track in self.tracks if track.absence.seconds < _ABSENT_SECONDS]

    def _predict(self, track: Track, motion: Motion) -> bool:
        """Whether the track is still of use."""
        was_seen = track.in_last_frame
        track.predict(motion)
        if track.is_held or (was_seen and not self.is_fixed):
            return True
        is_lasting = self.is_fixed and track.sightings > 1
        return bool(
            (was_seen or track.unseen_seconds < (_KEPT_SECONDS if is_lasting else _BRIEFLY_SECONDS))
            and track.covariance[0, 0] + track.covariance[1, 1] < 2 * _MOST_DEVIATION**2
        )

    def _recognise(self, pallets: Sequence[Pallet]) -> list[Track]:
        """When odometry is late, only ids are at stake, so take the camera as still."""
        sightings = [Sighting.of(pallet, self._camera) for pallet in pallets]
        matches = self._match(sightings)[0]
        return [matches.get(index) or self._new(found) for index, found in enumerate(sightings)]

    def _camera_stayed(self, pallets: Sequence[Pallet], sightings: list[Sighting]) -> bool:
        """Whether the picture belies a leap in odometry, which could make neighbours swap."""
        unmoved = [Sighting.of(pallet, self._camera) for pallet in pallets]
        return self._match(unmoved)[1] <= self._match(sightings)[1]

    def _move_with_camera(self, camera: Array) -> None:
        """Only what is in view or on the forks can be carried over into another frame."""
        self.breaks += 1
        shift = camera @ inverse(self._camera)
        self.tracks = [t for t in self.tracks if t.in_last_frame or t.on_forks is not None]
        for track in self.tracks:
            track.shift(shift)

    def _match(self, sightings: list[Sighting]) -> tuple[dict[int, Track], float]:
        """The track for each sighting that has one, nearest first, and how badly they all fit."""
        matches: dict[int, Track] = {}
        misfit = float(len(sightings))
        if not sightings or not self.tracks:
            return matches, misfit
        known = np.array([track.pose for track in self.tracks])
        seen = np.array([sighting.pose for sighting in sightings])
        offsets = (seen[None, :, :3, 3] - known[:, None, :3, 3]) @ known[:, :3, :3]
        distances = np.abs(offsets / _GATE).max(-1)
        near = (distances < 1) & (known[:, :3, 0] @ seen[:, :3, 0].T > _GATE_COSINE)
        for distance, row, index in sorted(zip(distances[near], *near.nonzero())):
            if index not in matches and self.tracks[row] not in matches.values():
                matches[int(index)] = self.tracks[row]
                misfit -= 1 - distance
        return matches, misfit

    def _start(self, sighting: Sighting) -> Track:
        track = self._new(sighting)
        if len(self.tracks) >= _MOST_TRACKS:
            self.tracks.remove(max(self.tracks, key=lambda t: t.unseen_seconds * (not t.is_held)))
        self.tracks.append(track)
        return track

    def _new(self, sighting: Sighting) -> Track:
        number = next(self._numbers)
        slot = free_slot(number, {track.slot for track in self.tracks})
        return Track(str(number), slot, sighting)
