"""The pallet that the tines are in: entered, lifted, carried and set down."""

from __future__ import annotations

import math
from typing import Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.transforms import inverse, moved
from pallet_perception.forks import Forks
from pallet_perception.pick.fit import room_when_centred
from pallet_perception.pick.surroundings import stacked_on
from pallet_perception.tracking.track import Track

_ALIGNED_COSINE = math.cos(math.radians(20))
# The tines must rise this far past a pocket's roof to be surely lifting. It is set down again
# lower than that, so that the state does not flicker.
_LIFTED, _LANDED = 0.012, 0.003
_SAME_PLACE = 0.3
_ON_THE_FLOOR = 0.05


class Hold:
    """Judged from TF alone: a camera on the carriage sees nothing of the pallet that it carries."""

    def __init__(self) -> None:
        self.track: Track | None = None
        self._load: list[Track] = []
        self._lifted_from = np.zeros(3)
        self._floor_offset = self._last_height = 0.0

    @property
    def carried(self) -> list[Track]:
        """The pallet on the forks, then those stacked on it."""
        return [track for track in self._load if track.on_forks is not None]

    def is_within(self, distance: float, camera: Array) -> bool:
        """Whether the face of the pallet that the tines are in is so near to a camera."""
        return self.track is not None and (inverse(self.track.pose) @ camera)[0, 3] > -distance

    def follow(self, forks_pose: Array) -> None:
        for track in self.carried:
            track.pose = forks_pose @ track.on_forks

    def update(
        self, tracks: Sequence[Track], forks: Forks, forks_pose: Array, floor: float
    ) -> None:
        """`floor` is the height of the base frame."""
        self.follow(forks_pose)
        held = self.track
        # The tracker ends or frees a carried track when it sees that the pallet stayed behind.
        if held is not None and (held not in tracks or (self._load and held.on_forks is None)):
            self._put_down(0.0)
        if held is None or held not in tracks or not _reaches_into(held, forks, forks_pose):
            self._take(next((t for t in tracks if _enters(t, forks, forks_pose)), None))
        if self.track is None:
            return
        if self._load:
            sunk = self._support(self.track, floor) - self.track.pose[2, 3]
            if sunk > -_LANDED:
                self._put_down(sunk)
        else:
            rise = _tips(self.track, forks, forks_pose)[2] - self.track.shape.pocket_top
            if rise > _LIFTED:
                self._lift([self.track, *stacked_on(self.track, tracks)], rise, forks_pose, floor)

    def set_down(self, forks: Forks) -> None:
        """Where the support's height is not known: take the tines to be free in the pockets."""
        self._put_down(room_when_centred(forks, self._load[0].shape)[1])

    def _take(self, track: Track | None) -> None:
        if self.track is not None:
            self.track.is_held = False
        self.track = track
        if track is not None:
            track.is_held = True

    def _lift(self, load: list[Track], rise: float, forks_pose: Array, floor: float) -> None:
        self._load, self._lifted_from = load, load[0].pose[:3, 3]
        self._last_height = self._lifted_from[2] + rise
        height = self._lifted_from[2] - floor
        # A base frame may be at the axle, and then only a pallet shows where the floor is.
        self._floor_offset = height if height < _ON_THE_FLOOR else min(self._floor_offset, 0.0)
        for track in load:
            track.pose = _raised(track.pose, rise)
            track.on_forks, track.is_held = inverse(forks_pose) @ track.pose, True

    def _support(self, track: Track, floor: float) -> float:
        """The height it came from, or the floor's. A lower level of the same rack is neither."""
        x, y, height = self._lifted_from.tolist()
        was_above, self._last_height = self._last_height > height, track.pose[2, 3]
        if was_above and math.dist(track.pose[:2, 3], (x, y)) < _SAME_PLACE:
            return float(height)
        return floor + self._floor_offset

    def _put_down(self, rise: float) -> None:
        for track in self._load:
            track.pose, track.on_forks = _raised(track.pose, rise), None
            track.is_held = track is self.track
            track.unseen_seconds = track.unseen_metres = 0.0
        self._load = []


def _tips(track: Track, forks: Forks, forks_pose: Array) -> Array:
    return moved(inverse(track.pose) @ forks_pose, (forks.length, 0, 0))[:3, 3]


def _reaches_into(track: Track, forks: Forks, forks_pose: Array) -> bool:
    x, y, _ = _tips(track, forks, forks_pose).tolist()
    is_aligned = track.pose[:3, 0] @ forks_pose[:3, 0] > _ALIGNED_COSINE
    return bool(is_aligned and 0 < x < forks.length + _SAME_PLACE and abs(y) < _SAME_PLACE)


def _enters(track: Track, forks: Forks, forks_pose: Array) -> bool:
    return (
        track.sightings > 1
        and math.dist(track.pose[:3, 3].tolist(), forks_pose[:3, 3].tolist()) < 2 * forks.length
        and _reaches_into(track, forks, forks_pose)
        and 0 < _tips(track, forks, forks_pose)[2] < track.shape.height
    )


def _raised(pose: Array, rise: float) -> Array:
    raised = pose.copy()
    raised[2, 3] += rise
    return raised
