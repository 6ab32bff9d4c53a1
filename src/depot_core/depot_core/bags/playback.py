"""A bag as a node would meet it: frames, each placed by the transforms that had come by then."""

from __future__ import annotations

import contextlib
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any, Iterator, Union

import numpy as np

from depot_core.bags import types
from depot_core.bags.discovery import CameraTopics, first_messages
from depot_core.bags.inputs import BagInput
from depot_core.bags.making import make
from depot_core.bags.reader import Bag, decode
from depot_core.bags.recorded_tf import RecordedTf
from depot_core.bags.storage import Record
from depot_core.calibration import Calibration
from depot_core.errors import CalibrationError, DepotError, FrameError, NoCalibrationError
from depot_core.frame_names import FramePool
from depot_core.messages import stamp_seconds
from depot_core.mount import Mount
from depot_core.node_settings import NodeSettings
from depot_core.placement import Situation, place
from depot_core.settings import DetectorSettings
from depot_core.transforms import TransformError, TransformTree

# Bounds the memory even if the recorder's clock stood still.
_MOST_FRAMES_HELD = 64
# A frame that is recorded longer after its stamp, or before it, shows a recorder on another clock.
_LONGEST_LATENCY = 0.5


@dataclass(frozen=True)
class _Turn:
    time_ns: int
    """In the bag's time, when its wait for a transform ended."""
    number: int
    """Among the bag's frames, good and bad, from 0."""
    seconds: float
    """Of recording since the first frame."""


@dataclass(frozen=True)
class PlacedFrame(_Turn):
    """A frame for a pipeline. Its situation holds only until the next event is asked for."""

    record: Record
    camera_info: Any | None
    """The message that it was decoded with."""
    frame: Any
    situation: Situation
    heard_at: float
    """See `Playback.heard_at`."""


@dataclass(frozen=True)
class BadFrame(_Turn):
    """A frame that could not be decoded."""

    stamp: float | None
    error: DepotError


@dataclass(frozen=True)
class Transforms:
    """Transforms that came. Static ones come all together, first before anything else."""

    time_ns: int
    transforms: list[Any]
    is_static: bool


@dataclass(frozen=True)
class SensorReading:
    """A message from one of the detector's other sensors."""

    time_ns: int
    name: str
    """The node's for its topic."""
    record: Record
    message: Any
    heard_at: float


Event = Union[PlacedFrame, BadFrame, Transforms, SensorReading]


@dataclass(frozen=True)
class Rig:
    """How frames are decoded and placed."""

    settings: DetectorSettings
    node_settings: NodeSettings
    calibration: Calibration | None = None
    """For when no CameraInfo topic is read."""
    mount: Mount | None = None
    """In place of the recorded transform to the camera."""
    own_frames: FramePool | None = None
    """Those that the detector publishes, which are not read back."""


@dataclass(frozen=True)
class _Held:
    number: int
    seconds: float
    record: Record
    message: Any
    """Or the FrameError that decoding it raised, which keeps its turn among the frames."""
    info: Any


class Playback:
    """Iterate over it once. Damaged messages that are not frames join the bag's `problems`."""

    def __init__(self, bag: Bag, topics: CameraTopics, kind: BagInput, rig: Rig) -> None:
        self._bag, self._topics, self._kind, self._rig = bag, topics, kind, rig
        self._recorded_tf = RecordedTf(bag, topics.tf_static, rig.own_frames, rig.mount)
        self._tree = TransformTree()
        self._held: deque[_Held] = deque()
        self._last_held: _Held | None = None
        self._timeout_ns = round(rig.node_settings.tf_timeout * 1e9)
        self._time_ns = 0
        self._odometry: tuple[float, int] | None = None
        """Its latest stamp, and when that was recorded."""
        self._camera: tuple[float, int] | None = None
        self._complained_of: set[str] = set()
        # A recorder joins topics one by one, so frames may come before their first CameraInfo.
        infos = first_messages(bag, topics.camera_info) if topics.camera_info else iter(())
        self._info = _camera_info(rig.calibration) if rig.calibration else next(infos, None)
        self._recorder_ahead_ns = _recorder_ahead_ns(bag, topics.frames)

    def heard_at(self, time_ns: int) -> float:
        """Seconds on the clock of a node that heard a message when the recorder did.

        Unlike `now` it keeps the camera's latency, which places a trigger among the frames.
        """
        return (time_ns - self._recorder_ahead_ns) * 1e-9

    @property
    def now(self) -> float | None:
        """Seconds on the robot's clock at the latest event, once a stamp has told them.

        The recorder's clock may be another machine's, or the wall's under simulated time, so it
        only says how long ago the odometry, or else the camera, last gave a stamp.
        """
        known = self._odometry or self._camera
        return None if known is None else known[0] + (self._time_ns - known[1]) * 1e-9

    def __iter__(self) -> Iterator[Event]:
        for number, record in enumerate(self._bag.records(self._topics.names)):
            if number == 0:
                self._time_ns = record.time_ns
                yield self._add_transforms(self._recorded_tf.static, is_static=True)
            while self._held and self._has_waited_enough(self._held[0], record.time_ns):
                yield self._release_late()
            self._time_ns = record.time_ns
            if record.topic.name == self._topics.frames:
                self._hold(record)
            else:
                yield from self._take_in(record)
            while self._held and self._can_go(self._held[0]):
                yield self._release()
        while self._held:
            yield self._release_late()

    def _hold(self, record: Record) -> None:
        try:
            message = decode(record)
        except FrameError as error:
            message = error
        number, seconds = 0, 0.0
        if (last := self._last_held) is not None:
            number = last.number + 1
            seconds = last.seconds + max(record.time_ns - last.record.time_ns, 0) * 1e-9
        self._last_held = _Held(number, seconds, record, message, self._info)
        self._held.append(self._last_held)

    def _take_in(self, record: Record) -> Iterator[Event]:
        try:
            if record.topic.type_name == types.CAMERA_INFO:
                self._info = decode(record)
            elif (sensor := self._topics.sensors.get(record.topic.name)) is not None:
                message, heard_at = _of_any_release(record), self.heard_at(record.time_ns)
                yield SensorReading(record.time_ns, sensor, record, message, heard_at)
            else:
                is_static = record.topic.name == self._topics.tf_static
                yield self._add_transforms(self._recorded_tf.read(record), is_static)
        except FrameError as error:
            self._complain(record.topic.name, error)

    def _add_transforms(self, transforms: list[Any], is_static: bool) -> Transforms:
        valid = []
        for transform in transforms:
            try:
                self._tree.add(transform, is_static)
                valid.append(transform)
            except TransformError as error:
                self._complain("TF", error)
        settings = self._rig.node_settings
        try:
            stamp = self._tree.latest_stamp(settings.fixed_frame, settings.base_frame)
        except TransformError:
            stamp = None
        if stamp is not None and (self._odometry is None or stamp != self._odometry[0]):
            self._odometry = stamp, self._time_ns
        return Transforms(self._time_ns, valid, is_static)

    def _complain(self, topic: str, error: DepotError) -> None:
        if topic not in self._complained_of:
            self._complained_of.add(topic)
            self._bag.problems.append(
                f"{self._bag.path}: bad messages on {topic} were left out; the first: {error}"
            )

    def _has_waited_enough(self, held: _Held, time_ns: int) -> bool:
        is_full = len(self._held) >= _MOST_FRAMES_HELD
        return is_full or abs(time_ns - held.record.time_ns) > self._timeout_ns

    def _can_go(self, held: _Held) -> bool:
        if self._topics.tf is None or isinstance(held.message, FrameError):
            return True
        header = held.message.header
        stamp = stamp_seconds(header.stamp) or None
        try:
            self._tree.lookup(self._rig.node_settings.fixed_frame, header.frame_id, stamp)
        except TransformError:
            return False
        return True

    def _release_late(self) -> Event:
        self._time_ns = max(self._time_ns, self._held[0].record.time_ns + self._timeout_ns)
        return self._release()

    def _release(self) -> Event:
        held, rig = self._held.popleft(), self._rig
        turn = self._time_ns, held.number, held.seconds
        if isinstance(held.message, FrameError):
            return BadFrame(*turn, None, held.message)
        stamp = stamp_seconds(held.message.header.stamp)
        source = held.message.header.frame_id
        if rig.mount is not None and not self._recorded_tf.is_on_the_mount(source):
            words = f"the mount is that of '{rig.mount.camera_frame}', which '{source}' is not on"
            return BadFrame(*turn, stamp, CalibrationError(words))
        try:
            frame, placement = self._kind.decode(
                held.message,
                partial(self._calibration, held.info),
                rig.settings,
                partial(place, transforms=self._tree, settings=rig.node_settings),
            )
        except (CalibrationError, FrameError) as error:
            return BadFrame(*turn, stamp, error)
        self._camera = stamp, held.record.time_ns
        situation = Situation(placement, self._tree, rig.node_settings, self.now or 0.0)
        heard_at = self.heard_at(self._time_ns)
        return PlacedFrame(*turn, held.record, held.info, frame, situation, heard_at)

    def _calibration(self, info: Any) -> Calibration:
        if info is None:
            raise NoCalibrationError(
                f"no CameraInfo goes with {self._topics.frames}; give --info-topic or --camera-info"
            )
        return Calibration.from_camera_info(info)


def _recorder_ahead_ns(bag: Bag, frames: str) -> int:
    for record in bag.records([frames]):
        with contextlib.suppress(FrameError):
            ahead = record.time_ns * 1e-9 - stamp_seconds(decode(record).header.stamp)
            return 0 if 0 <= ahead <= _LONGEST_LATENCY else round(ahead * 1e9)
    return 0


def _of_any_release(record: Record) -> Any:
    try:
        return decode(record)
    except FrameError:
        return decode(record, types.later_types())


def _camera_info(calibration: Calibration) -> Any:
    camera, rectified = calibration.camera, calibration.rectified_camera
    window = dict(zip(("x_offset", "y_offset", "width", "height"), calibration.roi or ()))
    return make(
        types.CAMERA_INFO,
        width=camera.width,
        height=camera.height,
        distortion_model=calibration.distortion_model,
        d=calibration.distortion,
        k=camera.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=(rectified.matrix @ np.eye(3, 4)).ravel() if rectified else np.zeros(12),
        binning_x=calibration.binning[0],
        binning_y=calibration.binning[1],
        roi=make("sensor_msgs/RegionOfInterest", **window),
    )
