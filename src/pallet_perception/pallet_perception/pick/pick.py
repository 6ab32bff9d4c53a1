"""One truck's pick: its target, what its tines are in, and whether they may go on."""

from __future__ import annotations

from typing import Sequence

from depot_core.transforms import inverse
from pallet_perception.pick.fit import Fit, fit_forks
from pallet_perception.pick.hold import Hold
from pallet_perception.pick.selection import RefusedError
from pallet_perception.pick.status import Judgement, Reason, State, Status, judge_entry
from pallet_perception.pick.surroundings import Surroundings, stacked_on
from pallet_perception.pick.truck import ForkPose
from pallet_perception.pick.view import Solid, View
from pallet_perception.settings import PalletSettings
from pallet_perception.tracking.streak import Streak
from pallet_perception.tracking.track import Track

NO_TARGET = Judgement(Reason.NO_TARGET, "no target is selected")
_DEPTH_TOLERANCE = 0.01


class Pick:
    """A target is one track. When that ends the target is lost, until the next is selected."""

    def __init__(self, settings: PalletSettings) -> None:
        self.settings = settings
        self.target: Track | None = None
        self.hold = Hold()
        self._lost_because = ""
        self._path_blocked = Streak()

    @property
    def trusted_target(self) -> Track | None:
        return None if self._doubt_of_target() else self.target

    def select(self, track: Track, length: float) -> None:
        held = self.hold.track
        if held is not None and held is not track and not self.hold.carried:
            raise RefusedError(f"the tines are in pallet {held.id}")
        self.release()
        self.target, track.stated_length = track, length or None

    def release(self) -> None:
        self.target, self._lost_because, self._path_blocked = None, "", Streak()

    def lose_target(self, why: str) -> None:
        if self.target is not None and not self._lost_because:
            self._lost_because = why

    def observe(self, view: View, tracks: Sequence[Track], elapsed: float) -> None:
        """After the tracker has had a frame."""
        target, settings = self.target, self.settings
        if target is not None:
            if target not in tracks:
                self.lose_target("it is no longer where it stood")
            elif target.unseen_metres > settings.max_prediction_distance:
                self.lose_target(f"not seen for {settings.max_prediction_distance:g} m")
            elif target.unseen_seconds > settings.max_prediction_time:
                self.lose_target(f"not seen for {settings.max_prediction_time:g} s")
        target = self.trusted_target
        for track in tracks:
            obstacles = self._look_around(view, track, elapsed) if track is target else (None, None)
            for memory, pocket, obstacle in zip(track.pockets, track.pallet.pockets, obstacles):
                if obstacle is not None:
                    memory.update(False, obstacle, elapsed)
                elif track.in_last_frame:
                    memory.update(pocket.clear, pocket.seen_depth, elapsed)
                elif track is target:
                    memory.update(None, 0.0, elapsed)

    def move_forks(self, tracks: Sequence[Track], at: ForkPose) -> None:
        self.hold.update(tracks, at.forks, at.pose, at.floor)
        if self.target in self.hold.carried:
            self.release()

    def solids(self, tracks: Sequence[Track], with_target: bool) -> list[Solid]:
        """The pallets on the forks and their loads, and if asked the target and its stack."""
        own, target = self.hold.carried, self.trusted_target
        if with_target and target is not None:
            own += [target, *stacked_on(target, tracks)]
        return [Solid(t.pose, t.shape.body(self._length(t), t.load_height or 0.0)) for t in own]

    def status(
        self, now: float, tracks: Sequence[Track], at: ForkPose | None, fault: Judgement | None
    ) -> Status:
        """`fault` is what is wrong with the camera, the odometry or the forks' frame."""
        target, carried = self.target, self.hold.carried
        subject = target or self.hold.track
        held_fit = self._fit(self.hold.track, at)
        fit = held_fit if subject is self.hold.track else self._fit(subject, at)
        state = self._state(held_fit)
        stack = (
            carried[1:] if carried and target is None else subject and stacked_on(subject, tracks)
        )
        return Status(
            stamp=now,
            judgement=self._judge(state, at, fit, fault),
            state=state,
            fork_frame=self.settings.fork_frame,
            target_id=target.id if target else None,
            carried_id=carried[0].id if carried else None,
            predicted=target is not None and not target.in_last_frame,
            forks_behind=at is not None and at.behind,
            fork_height=None if at is None else float(at.pose[2, 3]) - at.floor,
            fit=None if self._lost_because and subject is not self.hold.track else fit,
            seen_depth=min(pocket.seen_depth for pocket in subject.pockets) if subject else None,
            stacked_ids=tuple(track.id for track in stack or ()),
            load_height=subject.load_height if subject else None,
        )

    def _look_around(self, view: View, track: Track, elapsed: float) -> Sequence[float | None]:
        around = Surroundings(view, track)
        track.load_height = around.load_height(self._length(track))
        if view.mask is None:  # The tines would pass for obstacles.
            return None, None
        forks = view.mask.forks
        heel = (inverse(track.pose) @ view.forks_pose)[0, 3]
        reach = min(-float(heel) - self.settings.end_gap, forks.length + self.settings.standoff)
        self._path_blocked.update(around.is_path_blocked(forks, reach), elapsed)
        return around.obstacles_in_pockets(self._depth_needed(track))

    def _length(self, track: Track) -> float:
        return track.stated_length or track.length or self.settings.unknown_pallet_length

    def _depth_needed(self, track: Track) -> float:
        return min(self.settings.fork_length, self._length(track)) - self.settings.end_gap

    def _fit(self, track: Track | None, at: ForkPose | None) -> Fit | None:
        if track is None or at is None:
            return None
        return fit_forks(at.forks, at.pose, track.shape, track.pose, self._depth_needed(track))

    def _state(self, fit: Fit | None) -> State:
        """`fit` is that of the pallet that the tines are in."""
        if self.hold.carried:
            return State.CARRYING
        if self.hold.track is None:
            return State.IDLE if self.target is None else State.APPROACHING
        is_deep = fit is not None and fit.depth > fit.depth_needed - _DEPTH_TOLERANCE
        return State.INSERTED if is_deep else State.ENTERING

    def _doubt_of_target(self) -> Judgement | None:
        if self.target is None:
            return NO_TARGET
        if self._lost_because:
            return Judgement(Reason.TARGET_LOST, f"the target is lost: {self._lost_because}")
        if self.target.absence.lasts:
            return Judgement(Reason.TARGET_LOST, "the target is not where it stood")
        if self.target.has_just_moved:
            return Judgement(Reason.TARGET_MOVED, "the target has moved, or odometry has slipped")
        return None

    def _judge(
        self, state: State, at: ForkPose | None, fit: Fit | None, fault: Judgement | None
    ) -> Judgement:
        target, held = self.target, self.hold.track
        if state is State.CARRYING:
            return Judgement(Reason.FORKS_LOADED, "a pallet is on the forks")
        if target is None:
            return NO_TARGET
        if held is not None and held is not target:
            return Judgement(Reason.FORKS_LOADED, f"the tines are in pallet {held.id}")
        if state is State.INSERTED:
            return Judgement(Reason.FORKS_LOADED, "the tines are at full depth")
        if doubts := [doubt for doubt in (fault, self._doubt_of_target()) if doubt]:
            return min(doubts)
        assert at is not None, "forks that cannot be found are a fault"
        assert fit is not None
        clearance = self.settings.min_clearance
        return judge_entry(target, at.forks, fit, self._path_blocked.lasts, clearance)
