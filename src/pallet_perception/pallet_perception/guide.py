"""Everything that depends on earlier frames. The node and `depot replay` both run this."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import NamedTuple, Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.frame import DepthFrame
from depot_core.messages import stamp_seconds
from depot_core.placement import Situation
from depot_core.transforms import TransformError
from pallet_perception.pick.pick import NO_TARGET, Pick
from pallet_perception.pick.selection import RefusedError, Request, choose
from pallet_perception.pick.status import Judgement, Reason, Status
from pallet_perception.pick.truck import ForkPose, locate_forks, tine_mask
from pallet_perception.pick.view import Solid, View
from pallet_perception.pick.volume import Occupancy, Verdict, check_volume
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.result import Pallet, PalletResult
from pallet_perception.settings import PalletSettings
from pallet_perception.tracking.presence import BLIND_RANGE
from pallet_perception.tracking.track import Sighting, Track
from pallet_perception.tracking.tracker import Tracker

# /clock and a camera's stamps race by a little even when both are right.
_FUTURE_SECONDS = 0.05


class Tracked(NamedTuple):
    """A track at one moment, in the placement's anchor frame."""

    id: str
    slot: int
    """Its place in the pool of TF frame names."""
    pose: Array
    covariance: Array
    pallet: Pallet
    """As it was last measured."""
    predicted: bool = False

    @classmethod
    def of(cls, track: Track) -> Tracked:
        predicted = not track.in_last_frame
        return cls(track.id, track.slot, track.pose, track.covariance, track.pallet, predicted)


class DockPose(NamedTuple):
    """The target in the fixed frame."""

    stamp: float
    pose: Array
    predicted: bool


@dataclass(frozen=True)
class Guidance:
    """What one frame adds up to."""

    result: PalletResult
    """As measured, in the optical frame."""
    tracks: tuple[Tracked, ...]
    """One for each of the result's pallets, then the target and the load if they were not seen."""
    status: Status
    dock: DockPose | None
    warnings: tuple[str, ...]
    view: View
    own: tuple[Solid, ...] | None
    """The target and what is carried. None if the step was taken without load points."""

    def load_points(self) -> Array:
        """Optical-frame points (3, count) without the tines, the target and what is carried."""
        assert self.own is not None
        return self.view.points_without(self.own)


@dataclass(frozen=True)
class _Sight:
    """The last frame that had odometry and could be steered by."""

    stamp: float
    view: View


class Guide:
    """Tracks pallets and guides the forks into one. Any thread may call any method."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tracker = Tracker()
        self._pick = Pick(PalletSettings())
        self._situation: Situation | None = None
        self._sight: _Sight | None = None
        self._last_fault: Judgement | None = None

    def step(
        self,
        pipeline: PalletPipeline,
        frame: DepthFrame,
        situation: Situation,
        with_load_points: bool = True,
    ) -> Guidance:
        """Process one frame."""
        placement, now = situation.placement, situation.now
        stamp = stamp_seconds(placement.header.stamp)
        mask = tine_mask(situation, pipeline.settings, stamp)
        result = pipeline.process(frame, mask)
        view = View(frame, placement.optical_to_anchor, mask)
        with self._lock:
            # A load right at the lens blanks many cameras, at the end of every pick.
            may_be_blank = self._pick.hold.is_within(BLIND_RANGE, view.camera)
            fault = _fault_of(
                frame, situation, stamp, may_be_blank or bool(self._pick.hold.carried)
            )
            self._situation, self._pick.settings = situation, pipeline.settings
            self._last_fault = fault
            # A wild stamp must not age every track.
            tracks = self._track(result, view, situation, stamp if 0 < stamp <= now else now)
            if fault is None:
                self._sight = _Sight(stamp, view)
            own = None
            if with_load_points:
                own = () if placement.not_fixed_because else self._solids(with_target=True)
            status, forks_fault = self._status(now)
            dock = None if fault else self._dock_pose(situation, stamp)
        is_docking = bool(situation.settings.fixed_frame)
        warnings = [f"no dock pose: {fault.words}"] if fault and is_docking else []
        if forks_fault and pipeline.settings.fork_frame and not fault:
            warnings.append(forks_fault.words)
        return Guidance(result, tracks, status, dock, tuple(warnings), view, own)

    def status(self, now: float) -> Status:
        """With the forks where TF has them now."""
        with self._lock:
            return self._status(now)[0]

    def select(self, request: Request) -> Tracked:
        """Make one pallet the target, or raise a DepotError that says why not."""
        with self._lock:
            situation = self._usable_situation()
            expected = request.expected
            if expected is not None:
                expected = _in_fixed_frame(situation, expected, request.frame_id)
            track = choose(self._tracker.tracks, request, expected)
            self._pick.select(track, request.length)
            return Tracked.of(track)

    def release(self) -> None:
        """Have no target. What is on the forks stays there."""
        with self._lock:
            self._pick.release()

    def set_down(self) -> None:
        """Take the carried pallet to rest where it is now."""
        with self._lock:
            forks = self._pick.settings.forks
            if forks is None or not self._pick.hold.carried:
                raise RefusedError("no pallet is being carried")
            self._pick.hold.set_down(forks)

    def check_volume(
        self, pose: Array, frame_id: str, size: Sequence[float], now: float
    ) -> Verdict:
        """Raises a DepotError if the request is not valid."""
        with self._lock:
            if fault := self._fault_of_sight(now):
                return Verdict(Occupancy.UNSEEN, fault.words)
            assert self._sight is not None
            assert self._situation is not None
            view, carried = self._sight.view, self._solids(with_target=False)
            pose = _in_fixed_frame(self._situation, pose, frame_id)
        return check_volume(view, pose, size, carried)

    def _track(
        self, result: PalletResult, view: View, situation: Situation, stamp: float
    ) -> tuple[Tracked, ...]:
        tracker, pick, placement = self._tracker, self._pick, situation.placement
        breaks = tracker.breaks
        is_fixed = not placement.not_fixed_because
        if is_fixed and view.mask is not None:
            pick.hold.follow(view.forks_pose)
        seen = tracker.update(result.pallets, placement, stamp, pick.settings.odometry_drift)
        if tracker.breaks != breaks:
            pick.lose_target("odometry stopped or jumped, or time went back")
        if not is_fixed:
            sightings = (Sighting.of(pallet, view.camera) for pallet in result.pallets)
            return tuple(
                Tracked(track.id, track.slot, pose, covariance, pallet)
                for track, (pallet, pose, covariance) in zip(seen, sightings)
            )
        if self._last_fault is not None:
            return tuple(map(Tracked.of, seen))
        tracker.drop_absent(view.frame, view.mask)
        pick.observe(view, tracker.tracks, tracker.elapsed)
        unseen = [pick.trusted_target, *pick.hold.carried]
        shown = seen + [t for t in unseen if t in tracker.tracks and not t.in_last_frame]
        return tuple(map(Tracked.of, shown))

    def _solids(self, with_target: bool) -> tuple[Solid, ...]:
        return tuple(self._pick.solids(self._tracker.tracks, with_target))

    def _status(self, now: float) -> tuple[Status, Judgement | None]:
        """And what is wrong with the forks' frame."""
        if self._situation is None:
            return Status(now, NO_TARGET), None
        at, forks_fault = self._forks(self._situation, now)
        if at is not None and self._tracker.is_fixed:
            self._pick.move_forks(self._tracker.tracks, at)
        fault = self._fault_of_sight(now) or forks_fault
        return self._pick.status(now, self._tracker.tracks, at, fault), forks_fault

    def _forks(self, situation: Situation, now: float) -> tuple[ForkPose | None, Judgement | None]:
        try:
            at = locate_forks(situation, self._pick.settings)
        except TransformError as error:
            return None, Judgement(Reason.NO_FORKS, str(error))
        age = 0.0 if at.stamp is None else now - at.stamp
        if self._is_fresh(age):
            return at, None
        return at, Judgement(Reason.NO_ODOMETRY, f"the forks' transform is {_how_old(age)}")

    def _fault_of_sight(self, now: float) -> Judgement | None:
        """One bad frame is no fault, while the last good one is fresh."""
        if self._sight is None:
            return self._last_fault or Judgement(Reason.NO_CAMERA, "no frame has come")
        age = now - self._sight.stamp
        if self._is_fresh(age):
            return None
        words = f"the last usable frame is {_how_old(age)}"
        return self._last_fault or Judgement(Reason.NO_CAMERA, words)

    def _is_fresh(self, age: float) -> bool:
        return -_FUTURE_SECONDS <= age <= self._pick.settings.max_frame_age

    def _usable_situation(self) -> Situation:
        if self._situation is None:
            raise RefusedError("no frame has come")
        if self._last_fault is not None:
            raise RefusedError(self._last_fault.words)
        return self._situation

    def _dock_pose(self, situation: Situation, stamp: float) -> DockPose | None:
        target = self._pick.trusted_target
        if target is None:
            return None
        if target.in_last_frame:
            return DockPose(stamp, target.pose, predicted=False)
        # A late frame must not pass for a fresh one under the odometry's stamp.
        if self._fault_of_sight(situation.now):
            return None
        frames = situation.settings.fixed_frame, situation.placement.header.frame_id
        odometry = situation.transforms.latest_stamp(*frames) or stamp
        if odometry > situation.now + _FUTURE_SECONDS:
            return None
        return DockPose(odometry, target.pose, predicted=True)


def _fault_of(
    frame: DepthFrame, situation: Situation, stamp: float, may_be_blank: bool
) -> Judgement | None:
    """Why nobody may steer by a frame."""
    if stamp > situation.now + _FUTURE_SECONDS:
        return Judgement(Reason.NO_CAMERA, f"the frame is {_how_old(situation.now - stamp)}")
    if why := situation.placement.not_fixed_because:
        return Judgement(Reason.NO_ODOMETRY, f"there is no odometry: {why}")
    if not may_be_blank and not frame.depth[::4, ::4].any():
        return Judgement(Reason.NO_CAMERA, "the frame is blank")
    return None


def _how_old(age: float) -> str:
    return f"{age:.2f} s old" if age > 0 else f"stamped {-age:.2f} s in the future"


def _in_fixed_frame(situation: Situation, pose: Array, frame_id: str) -> Array:
    if not np.isfinite(pose).all():
        raise RefusedError("the pose is not finite")
    fixed = situation.settings.fixed_frame
    return np.asarray(situation.transforms.lookup(fixed, frame_id or fixed, None) @ pose)
