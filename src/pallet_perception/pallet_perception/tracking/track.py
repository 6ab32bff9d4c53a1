"""One pallet over time."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.covariance import rotated_covariance
from depot_core.transforms import moved, rigid_transform
from pallet_perception.result import Pallet
from pallet_perception.tracking.odometry import Motion
from pallet_perception.tracking.pocket_memory import PocketMemory
from pallet_perception.tracking.shape import Shape
from pallet_perception.tracking.streak import Streak

_SHAPES_KEPT = 9
# Errors that a real camera has and its covariance does not own up to, along and about x, y and z.
_UNADMITTED = np.array([0.025, 0.025, 0.03, 0.06, 0.1, 0.03])
_CREEP_SECONDS = 0.5
_SETTLE_SECONDS = 0.5


class Sighting(NamedTuple):
    """A pallet of one frame, with its 4x4 pose and covariance in the tracker's frame."""

    pallet: Pallet
    pose: Array
    covariance: Array

    @classmethod
    def of(cls, pallet: Pallet, camera: Array) -> Sighting:
        pose = camera @ rigid_transform(pallet.rotation, pallet.position)
        return cls(pallet, pose, rotated_covariance(pallet.covariance, camera[:3, :3]))


class Track:
    """A Kalman filter on the pose of a pallet that stands still, while odometry drifts."""

    def __init__(self, identity: str, slot: int, sighting: Sighting) -> None:
        self.id, self.slot = identity, slot
        self.pallet, self.pose, self.covariance = sighting
        self.shape = Shape.of(sighting.pallet)
        self.length = sighting.pallet.length
        self.stated_length: float | None = None
        self.pockets = PocketMemory(), PocketMemory()
        self.load_height: float | None = None
        self.on_forks: Array | None = None
        """The pose in the fork frame, while it is carried."""
        self.is_held = False
        """The tines are in it or under it, so it is not forgotten however long it goes unseen."""
        self.sightings = 1
        self.in_last_frame = True
        self.unseen_seconds = self.unseen_metres = 0.0
        self.absence = Streak()
        self._shapes = deque([self.shape], maxlen=_SHAPES_KEPT)
        self._misfit = Streak()
        self._creep = 0.0
        self._still_seconds = math.inf

    @property
    def has_just_moved(self) -> bool:
        return self._still_seconds < _SETTLE_SECONDS

    def deviations(self) -> Array:
        """Standard deviations along and about the pallet's own axes."""
        own = rotated_covariance(self.covariance, self.pose[:3, :3].T)
        return np.asarray(np.sqrt(own.diagonal()))

    def predict(self, motion: Motion) -> None:
        self.in_last_frame = False
        self._still_seconds += motion.seconds
        self._creep *= math.exp(-motion.seconds / _CREEP_SECONDS)
        if self.on_forks is None:
            self.covariance = self.covariance + motion.doubt_at(self.pose[:3, 3])
            self.unseen_seconds += motion.seconds
            self.unseen_metres += motion.distance

    def fuse(self, sighting: Sighting, elapsed: float) -> None:
        """Take in a sighting. One that disagrees is passed over, until more do."""
        pose = self._note(sighting)
        turn = cv2.Rodrigues(pose[:3, :3] @ self.pose[:3, :3].T)[0].ravel()
        surprise = np.concatenate([pose[:3, 3] - self.pose[:3, 3], turn])
        spread = self.covariance + sighting.covariance
        axes = self.pose[:3, :3]
        leeway = _UNADMITTED + 3 * np.sqrt(rotated_covariance(spread, axes.T).diagonal())
        fits = bool((np.abs((surprise.reshape(2, 3) @ axes).ravel()) < leeway).all())
        self._misfit.update(not fits, elapsed)
        if self._misfit.lasts:
            self.pose, self.covariance, self.on_forks = pose, sighting.covariance, None
            self._misfit, self._still_seconds = Streak(), 0.0
            self.pockets = PocketMemory(), PocketMemory()
        elif fits and self.on_forks is None:
            gain = np.linalg.solve(spread, self.covariance).T
            step = gain @ surprise
            turned = cv2.Rodrigues(step[3:])[0] @ axes
            self.pose = rigid_transform(turned, self.pose[:3, 3] + step[:3])
            covariance = self.covariance - gain @ self.covariance
            self.covariance = (covariance + covariance.T) / 2
            # A pallet that is pushed, or a picture that has frozen, moves too little a frame to
            # misfit, but always the same way.
            self._creep += float(step[:3] @ axes[:, 0])
            if abs(self._creep) > leeway[0]:
                self._still_seconds = 0.0

    def replace(self, sighting: Sighting) -> None:
        """Take a sighting as it is, as one must when the camera's motion is not known."""
        self.pose, self.covariance = self._note(sighting), sighting.covariance

    def shift(self, transform: Array) -> None:
        """Carry it into another frame."""
        self.pose = transform @ self.pose
        self.covariance = rotated_covariance(self.covariance, transform[:3, :3])

    def _note(self, sighting: Sighting) -> Array:
        """Keep its sizes, and return its pose as a face of the usual sizes would have it."""
        self.pallet, self.length = sighting.pallet, sighting.pallet.length or self.length
        self.sightings += 1
        self.in_last_frame, self.unseen_seconds, self.unseen_metres = True, 0.0, 0.0
        self.absence = Streak()
        shape = Shape.of(sighting.pallet)
        if not self.is_held:  # Tines in a pocket can pass for its floor.
            self._shapes.append(shape)
            self.shape = Shape.median(self._shapes)
        # A face's base can be mistaken by a board from one frame to the next; a pocket's roof not.
        return moved(sighting.pose, (0, 0, shape.pocket_top - self.shape.pocket_top))
