"""Everything that depends on earlier frames. The node and `depot replay` both run this."""

from __future__ import annotations

import itertools
import math
import secrets
import threading
import time

from depot_core.calibration import Calibration
from depot_core.frame import ImageFrame
from depot_core.frame_names import POOL_SIZE, free_slot
from waybill_sorter.result import WaybillResult
from waybill_sorter.sorting.clock import Clock, has_jumped_back
from waybill_sorter.sorting.conveyor import MOST_PENDING, Conveyor, Pending
from waybill_sorter.sorting.decision import Decision, Motion, Parcel, SortStep
from waybill_sorter.sorting.evidence import combined
from waybill_sorter.sorting.photo_eye import PhotoEye
from waybill_sorter.sorting.plane import BeltPlane, read_plane
from waybill_sorter.sorting.router import Router
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.speed_log import FASTEST, SpeedLog
from waybill_sorter.sorting.track import Track
from waybill_sorter.sorting.tracker import MOST_LABELS
from waybill_sorter.sorting.view import View

_SILENT_SECONDS = 0.5
_SIZE_UNTIL_KNOWN = (640, 480)


class Sorter:
    """Any thread may call it. Construction raises DepotError for a bad table or belt plane."""

    def __init__(self, settings: WaybillSettings, run: str | None = None) -> None:
        """`run` starts every id. It is new each time unless given, as a replay does."""
        self.settings, self.router, self._plane = settings, Router(settings), _plane_of(settings)
        # The random part is for a computer that starts at the same date every time.
        self.run = run or f"{time.strftime('%y%m%d%H%M%S', time.gmtime())}{secrets.token_hex(4)}"
        self._lock = threading.Lock()
        self._next_number = itertools.count(1).__next__
        self._clock = Clock()
        self._conveyor = Conveyor(settings, View(_SIZE_UNTIL_KNOWN, None, None), self._next_number)
        self._viewed: tuple[tuple[int, int], Calibration | None] | None = None
        self._frame_id = ""
        self._frame_warning = ""
        self._outbox: list[Decision] = []

    def configure(self, settings: WaybillSettings) -> None:
        """Change settings and keep the parcels. If it raises DepotError, nothing has changed."""

        def changed(*names: str) -> bool:
            return any(getattr(settings, name) != getattr(self.settings, name) for name in names)

        router = Router(settings) if changed("routes", "reject_chute", "carriers") else self.router
        plane = _plane_of(settings) if changed("belt_plane") else self._plane
        with self._lock:
            if changed("belt_plane", "belt_direction"):
                self._viewed = None
            self.settings = self._conveyor.settings = settings
            self.router, self._plane = router, plane

    def step(self, frame: ImageFrame, result: WaybillResult, now: float | None = None) -> SortStep:
        """Take a frame's labels. `now` is the time on the other calls' clock, if it may differ."""
        with self._lock:
            stamp = self._clock.frame_time(frame.stamp, now)
            if has_jumped_back(stamp, self._clock.stamp):
                self._start_again()
            if stamp <= self._clock.stamp or self._clock.is_from_before_a_jump(stamp):
                self._frame_warning = "the frames' stamps do not rise, so labels are not followed"
                unfollowed = (None,) * len(result.labels)
                return SortStep(frame.stamp or 0.0, unfollowed, decisions=self._sent())
            self._look_through(frame, stamp)
            if self._clock.take_frame(stamp, now):
                self._conveyor.eye, self._conveyor.odometer.log = PhotoEye(), SpeedLog()
            is_crowded = len(result.labels) > MOST_LABELS
            self._frame_warning = f"only {MOST_LABELS} labels a frame are followed" * is_crowded
            tracker = self._conveyor.tracker
            tracks = tracker.update(result.labels, stamp, self.settings.lost_time)
            listed = self._listed(stamp)
            self._decide_due(stamp, self.settings.lead_time + self._clock.period, True)
            parcels = {track: self._parcel(track, stamp) for track in listed}
            of_labels = [parcels[track] if track else None for track in tracks]
            return self._outcome(stamp, of_labels, parcels)

    def trigger(self, now: float, blocked: bool) -> None:
        """The photo-eye's state: on each change, or all the time."""
        with self._lock:
            stamp, conveyor = self._time(now), self._conveyor
            conveyor.eye.change(conveyor.odometer, stamp, blocked, self.settings.trigger_gap)

    def belt_speed(self, now: float, speed: float) -> None:
        """Metres a second, and negative when the belt runs back."""
        with self._lock:
            stamp = self._time(now)
            self._conveyor.odometer.tell(stamp, speed)

    def tick(self, now: float) -> tuple[Decision, ...]:
        """What cannot wait for another frame. Call it every 20 ms or so."""
        with self._lock:
            stamp = self._time(now)
            patience = _SILENT_SECONDS + 2 * self._clock.period
            is_silent = stamp - self._clock.stamp > patience
            if is_silent:
                self._conveyor.odometer.coast(stamp - patience, self.settings.lost_time)
            # A frame that is being processed has the first half of the lead time.
            self._decide_due(stamp, self.settings.lead_time / (1 if is_silent else 2), is_silent)
            return self._sent()

    def finish(self) -> tuple[Decision, ...]:
        """Decide every pending parcel, as the node stops or the recording ends."""
        with self._lock:
            self._decide_all()
            return self._sent()

    @property
    def warnings(self) -> tuple[str, ...]:
        """What is wrong at present, for diagnostics: a refused table, a stuck eye, and so on."""
        with self._lock:
            conveyor, plane = self._conveyor, self._plane
            blocking, refused = conveyor.eye.blocking, conveyor.odometer.log.refused
            found = [*self.router.warnings, self._frame_warning]
            if blocking and blocking.is_stuck:
                found.append("the photo-eye stays blocked, so each label counts as a parcel")
            if refused is not None:
                found.append(
                    f"a belt speed of {refused:g} is ignored; the limit is {FASTEST:g} m/s"
                )
            if conveyor.odometer.is_contradicted:
                found.append("the labels do not move as the belt speed says, so it is ignored")
            if plane and self._viewed and not conveyor.view.plane:
                found.append("the belt plane needs the camera's calibration; parcels get no pose")
            if plane and self._frame_id.lstrip("/") not in ("", plane.camera_frame):
                found.append(
                    f"the belt plane is for '{plane.camera_frame}', not '{self._frame_id}'"
                )
            return tuple(filter(None, found))

    def _time(self, now: float) -> float:
        if has_jumped_back(now, self._clock.now):
            self._start_again()
        self._clock.now = now
        return now - self._clock.offset

    def _start_again(self) -> None:
        """Time has jumped back, as when a bag loops. Numbers go on, so no id is used twice."""
        self._decide_all()
        self._clock.restart()
        self._conveyor = Conveyor(self.settings, self._conveyor.view, self._next_number)

    def _look_through(self, frame: ImageFrame, stamp: float) -> None:
        height, width = frame.pixels.shape[:2]
        viewed = ((width, height), frame.calibration if self._plane else None)
        if viewed != self._viewed:
            view = View(*viewed, self._plane)
            if view.size != self._conveyor.view.size and self._conveyor.tracker.tracks:
                self._decide_all()
            self._conveyor.change_view(view, stamp)
        self._viewed, self._frame_id = viewed, frame.frame_id

    def _decide_due(self, stamp: float, notice: float, may_be_unseen: bool) -> None:
        pending = self._conveyor.pending(stamp)
        for at, parcel in enumerate(pending):
            is_one_too_many = at < len(pending) - MOST_PENDING
            if is_one_too_many or self._conveyor.is_due(parcel, stamp, notice, may_be_unseen):
                self._decide(parcel, stamp)
        self._conveyor.tracker.forget(self.settings.lost_time)

    def _decide_all(self) -> None:
        stamp = self._clock.latest
        for parcel in self._conveyor.pending(stamp) if math.isfinite(stamp) else ():
            self._decide(parcel, stamp)

    def _decide(self, parcel: Pending, stamp: float) -> None:
        conveyor, stretch = self._conveyor, parcel.stretch
        if stretch:
            stretch.is_settled = True
        if conveyor.is_too_short(parcel):
            return
        reading = combined([track.evidence for track in parcel.tracks])
        # The arm is to aim at the label that was read.
        track = min(parcel.tracks, key=lambda track: not track.evidence.confident, default=None)
        motion = self._motion(track, stamp) if track else None
        if stretch and not track:
            speed = conveyor.odometer.speed(stamp) or 0.0
            motion = conveyor.view.motion(conveyor.middle(stretch, stamp), 0.0, speed)
        decision = Decision(
            id=self._id(track.number if track else self._next_number()),
            stamp=stamp,
            frame_id=self._frame_id,
            deadline=conveyor.deadline(parcel, stamp),
            route=self.router.route(reading),
            reading=reading,
            motion=motion,
            slot=track.slot if track else None,
            box=track.sighting.label.box if track else None,
            frames=sum(track.evidence.frames for track in parcel.tracks),
            triggered=stretch is not None,
            trigger_stamp=stretch.stamp if stretch else None,
        )
        for own in parcel.tracks:
            own.decision = decision
        if stretch:
            stretch.decision = decision
        self._outbox.append(decision)

    def _listed(self, stamp: float) -> list[Track]:
        """The tracks to publish, each with a slot."""
        conveyor = self._conveyor
        line = conveyor.at_share(self.settings.decision_line)
        listed = []
        for track in conveyor.tracker.tracks:
            if conveyor.odometer.is_known(stamp):
                is_on_its_way = conveyor.along(track, stamp) <= line
            else:
                is_on_its_way = stamp - track.stamp <= self.settings.lost_time
            if track.stamp == stamp or (track.is_parcel and (is_on_its_way or not track.decision)):
                listed.append(track)
            else:
                track.slot = None
        for track in listed:
            if track.slot is None:
                track.slot = free_slot(track.number, {other.slot for other in listed})
        return listed

    def _parcel(self, track: Track, stamp: float) -> Parcel:
        decision = track.decision
        reading = decision.reading if decision else track.evidence.reading()
        return Parcel(
            id=self._id(track.number),
            slot=POOL_SIZE if track.slot is None else track.slot,
            box=track.sighting.label.box,
            seen=track.stamp == stamp,
            reading=reading,
            route=decision.route if decision else self.router.route(reading),
            decided=decision is not None,
            motion=self._motion(track, stamp),
        )

    def _motion(self, track: Track, stamp: float) -> Motion | None:
        view, odometer = self._conveyor.view, self._conveyor.odometer
        place = track.place(view, odometer, stamp)
        return view.motion(place, track.anchor.sighting.angle, odometer.speed(stamp) or 0.0)

    def _outcome(
        self, stamp: float, of_labels: list[Parcel | None], parcels: dict[Track, Parcel]
    ) -> SortStep:
        view, odometer = self._conveyor.view, self._conveyor.odometer
        line = in_space = None
        if odometer.direction is not None:
            along = self._conveyor.at_share(self.settings.decision_line)
            ends = view.crossing(odometer.direction, along)
            line = view.pixels(ends) if self.settings.decision_line <= 1 else None
            in_space = view.plane.in_space(ends) if view.plane else None
        speed = odometer.speed(stamp) if view.plane else None
        if odometer.is_told(stamp):
            speed = odometer.log.speed(stamp)
        listed = tuple(parcels.values())
        return SortStep(stamp, tuple(of_labels), listed, self._sent(), line, in_space, speed)

    def _id(self, number: int) -> str:
        return f"{self.run}-{number}"

    def _sent(self) -> tuple[Decision, ...]:
        decisions, self._outbox = tuple(self._outbox), []
        return decisions


def _plane_of(settings: WaybillSettings) -> BeltPlane | None:
    return read_plane(settings.belt_plane) if settings.belt_plane else None
