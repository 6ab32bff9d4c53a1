"""Transform look-up in the manner of tf2, for use with or without ROS."""

from __future__ import annotations

import bisect
import math
import threading
from dataclasses import dataclass, field
from typing import Any, Sequence

import numpy as np
from transforms3d import quaternions

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.messages import stamp_seconds

# Seconds since 1970 as a float are no finer than this.
_SAME_STAMP = 1e-6
JUMP_BACK_SECONDS = 0.5


class TransformError(DepotError):
    """A transform that is not valid, or that is not known for the frames and time asked for."""


class ExtrapolationError(TransformError):
    """The frames are connected, but not at that time. A later look-up may succeed."""


def matrix_from_quaternion(xyzw: Sequence[float] | Array) -> Array:
    """The 3x3 rotation of a quaternion in ROS's order."""
    x, y, z, w = xyzw
    return np.asarray(quaternions.quat2mat((w, x, y, z)))


def quaternion_from_matrix(matrix: Array) -> Array:
    """The quaternion in ROS's order, with w >= 0, of a 3x3 rotation or a 4x4 transform."""
    w, x, y, z = quaternions.mat2quat(np.asarray(matrix, float)[:3, :3])
    return np.array([x, y, z, w])


def rigid_transform(rotation: Array, position: Sequence[float] | Array) -> Array:
    """The 4x4 matrix of a pose."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, position
    return matrix


def matrix_of(position: Any, turn: Any) -> Array:
    """The 4x4 matrix of the two halves of a Pose or a Transform message."""
    rotation = matrix_from_quaternion((turn.x, turn.y, turn.z, turn.w))
    return rigid_transform(rotation, (position.x, position.y, position.z))


def inverse(pose: Array) -> Array:
    """Of a rigid 4x4 transform."""
    back = pose[:3, :3].T
    return rigid_transform(back, -back @ pose[:3, 3])


def moved(pose: Array, offset: Sequence[float] | Array) -> Array:
    """A 4x4 pose shifted along its own axes."""
    return rigid_transform(pose[:3, :3], pose[:3, 3] + pose[:3, :3] @ np.asarray(offset))


def heading(pose: Array) -> float:
    """The direction of a pose's x axis, seen from above."""
    return math.atan2(pose[1, 0], pose[0, 0])


@dataclass
class _Link:
    """One frame's poses in its parent, oldest first. A pose is x, y, z, then a quaternion."""

    parent: str
    is_static: bool
    stamps: list[float] = field(default_factory=list)
    poses: list[Array] = field(default_factory=list)

    def pose_at(self, stamp: float) -> Array | None:
        if self.is_static:
            return self.poses[-1]
        after = bisect.bisect_left(self.stamps, stamp - _SAME_STAMP)
        if after < len(self.stamps) and self.stamps[after] <= stamp + _SAME_STAMP:
            return self.poses[after]
        if after in (0, len(self.stamps)):
            return None
        share = (stamp - self.stamps[after - 1]) / (self.stamps[after] - self.stamps[after - 1])
        return _interpolate(self.poses[after - 1], self.poses[after], share)


class TransformTree:
    """Recent transforms between named frames. Safe to share between threads."""

    def __init__(self, history_seconds: float = 10.0, max_samples: int = 10_000) -> None:
        """Both limits hold for each frame."""
        self._history_seconds = history_seconds
        self._max_samples = max_samples
        self._links: dict[str, _Link] = {}
        self._lock = threading.Lock()
        self.restarts = 0
        """How often a link's time has jumped back, as when a bag loops."""

    def add(self, message: Any, static: bool) -> None:
        """Take in a geometry_msgs/TransformStamped. Raises TransformError if it is not valid."""
        parent, child = message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/")
        shift, turn = message.transform.translation, message.transform.rotation
        pose = np.array([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w], float)
        if not parent or not child or parent == child:
            raise TransformError(f"a transform needs two frames, not '{parent}' and '{child}'")
        if not np.isfinite(pose).all() or abs(np.linalg.norm(pose[3:]) - 1) > 0.01:
            raise TransformError(
                f"the transform from '{parent}' to '{child}' needs finite values and a unit "
                f"quaternion, not {pose.tolist()}"
            )
        pose[3:] /= np.linalg.norm(pose[3:])
        stamp = stamp_seconds(message.header.stamp)
        with self._lock:
            if not static:
                self._restart_if_before(child, stamp)
            link = self._links.get(child)
            if link is None or static or link.is_static or link.parent != parent:
                link = self._links[child] = _Link(parent, static)
            place = bisect.bisect_left(link.stamps, stamp)
            end = bisect.bisect_right(link.stamps, stamp)
            link.stamps[place:end], link.poses[place:end] = [stamp], [pose]
            expired = max(
                bisect.bisect_left(link.stamps, link.stamps[-1] - self._history_seconds),
                len(link.stamps) - self._max_samples,
            )
            del link.stamps[:expired], link.poses[:expired]

    def lookup(self, target: str, source: str, stamp: float | None) -> Array:
        """The 4x4 matrix that takes points from `source` to `target`.

        A stamp of None asks for the latest time at which every link between them is known.
        """
        with self._lock:
            from_source, from_target = self._path(target, source)
            if stamp is None:
                stamp = self._latest(from_source + from_target) or 0.0
            source_pose, target_pose = (
                self._compose(frames, stamp) for frames in (from_source, from_target)
            )
        matrix: Array = np.linalg.solve(target_pose, source_pose)
        return matrix

    def latest_stamp(self, target: str, source: str) -> float | None:
        """The latest time at which every link between them is known; None if all are static."""
        with self._lock:
            from_source, from_target = self._path(target, source)
            return self._latest(from_source + from_target)

    def _restart_if_before(self, child: str, stamp: float) -> None:
        """Judged by the stamps, since a bag may loop with no /clock.

        Each link restarts by itself, so that one publisher's bad stamps cost no other its past.
        """
        link = self._links.get(child)
        if link and not link.is_static and stamp < link.stamps[-1] - JUMP_BACK_SECONDS:
            del self._links[child]
            self.restarts += 1

    def _path(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames from the source and from the target up to their nearest common ancestor."""
        target, source = target.lstrip("/"), source.lstrip("/")
        from_source, from_target = self._ancestry(source), self._ancestry(target)
        if from_source[-1] != from_target[-1]:
            raise TransformError(f"no transforms connect '{source}' to '{target}'")
        while from_source and from_target and from_source[-1] == from_target[-1]:
            del from_source[-1], from_target[-1]
        return from_source, from_target

    def _latest(self, frames: list[str]) -> float | None:
        links = (self._links[frame] for frame in frames)
        return min((link.stamps[-1] for link in links if not link.is_static), default=None)

    def _ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [frame]
        while frames[-1] in self._links:
            parent = self._links[frames[-1]].parent
            if parent in frames:
                raise TransformError(f"the transforms form a loop: {' -> '.join(frames)}")
            frames.append(parent)
        return frames

    def _compose(self, frames: list[str], stamp: float) -> Array:
        """The first frame's pose in the last frame's parent."""
        matrix = np.eye(4)
        for frame in frames:
            link = self._links[frame]
            pose = link.pose_at(stamp)
            if pose is None:
                raise ExtrapolationError(
                    f"'{frame}' is known in '{link.parent}' from {link.stamps[0]:.3f} to "
                    f"{link.stamps[-1]:.3f} s, not at {stamp:.3f} s"
                )
            step = np.eye(4)
            step[:3, :3], step[:3, 3] = matrix_from_quaternion(pose[3:]), pose[:3]
            matrix = step @ matrix
        return matrix


def _interpolate(first: Array, second: Array, share: float) -> Array:
    """Along the straight line, and the shorter arc at constant speed."""
    cosine = float(first[3:] @ second[3:])
    turns = np.arccos(min(abs(cosine), 1.0)) / np.pi
    # sin(share * angle) / sin(angle), in a form that holds as the angle goes to zero.
    shares = np.array([1 - share, share])
    weights = shares * np.sinc(shares * turns) / np.sinc(turns)
    rotation = weights[0] * first[3:] + weights[1] * np.copysign(1.0, cosine) * second[3:]
    return np.concatenate([first[:3] + share * (second[:3] - first[:3]), rotation])
