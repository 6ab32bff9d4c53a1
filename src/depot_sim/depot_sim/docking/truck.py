"""A tricycle forklift whose odometry drifts."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from depot_core.arrays import Array
from depot_core.pinhole import Pinhole
from depot_sim.cameras import camera_with_view
from depot_sim.sensor import Sensor
from depot_sim.world import BODY_FROM_OPTICAL, Random, pose
from pallet_perception.forks import Forks

_WHEELBASE, _HEEL_FROM_AXLE = 1.3, 0.35
_STEERING_RATE = 2.0
_ACCELERATION, _BRAKING = 0.5, 1.0
_MAST_SPEED = 0.2
# The drive waits for a steered wheel that is further than this from where it should point.
_STEERING_SLACK = 0.35
# Standard deviations, from truck to truck, of what odometry gets wrong.
_WHEEL_SIZE_ERROR, _WHEELBASE_ERROR, _STEERING_OFFSET = 0.01, 0.02, math.radians(0.3)
_SLIP = 0.03
# As a base's driver does when its commands stop.
_COMMAND_TIMEOUT = 0.5


@dataclass(frozen=True)
class TruckDesign:
    """The camera is on the carriage, between the tines."""

    forks: Forks = field(default_factory=lambda: Forks(1.15, 0.1, 0.04, 0.4))
    forks_behind: bool = False
    camera: Pinhole = field(default_factory=lambda: camera_with_view(176, 144, 69))
    camera_height: float = 0.25
    """Above the tines."""
    sensor: Sensor = field(default_factory=Sensor)

    @property
    def camera_on_forks(self) -> Array:
        """The optical frame in the fork frame."""
        return np.asarray(pose(-0.15, 0, self.camera_height, pitch=0.1) @ BODY_FROM_OPTICAL)

    def forks_on_base(self, height: float) -> Array:
        turn = pose(yaw=math.pi if self.forks_behind else 0)
        return np.asarray(turn @ pose(_HEEL_FROM_AXLE, 0, height))


class Truck:
    """Its base frame is on the floor, midway between the two wheels that do not steer."""

    def __init__(self, design: TruckDesign, rng: Random, forks_start: Array) -> None:
        """`forks_start` is the fork frame in the world."""
        self.design, self._rng = design, rng
        self.fork_height = self.height_command = float(forks_start[2, 3])
        self.base = forks_start @ np.linalg.inv(design.forks_on_base(self.fork_height))
        self.odometry = pose(
            rng.uniform(-20, 20), rng.uniform(-20, 20), yaw=rng.uniform(-math.pi, math.pi)
        )
        """Where the truck believes its base to be, in a frame of its own."""
        self.travelled = 0.0
        self._steering = self._wheel_speed = 0.0
        self._command, self._command_age = (0.0, 0.0), 0.0
        self._errors = rng.normal(0, (_WHEEL_SIZE_ERROR, _WHEELBASE_ERROR, _STEERING_OFFSET))

    @property
    def forks_pose(self) -> Array:
        return np.asarray(self.base @ self.design.forks_on_base(self.fork_height))

    @property
    def is_still(self) -> bool:
        return self._wheel_speed == 0 and self.fork_height == self.height_command

    def in_odometry(self, world_pose: Array) -> Array:
        """Where a perfect sensor on the truck would now put something."""
        return np.asarray(self.odometry @ np.linalg.inv(self.base) @ world_pose)

    def drive(self, speed: float, turn_rate: float) -> None:
        self._command, self._command_age = (speed, turn_rate), 0.0

    def advance(self, seconds: float) -> None:
        self._command_age += seconds
        speed, turn_rate = self._command if self._command_age < _COMMAND_TIMEOUT else (0.0, 0.0)
        way = -1 if speed < 0 else 1
        wanted_speed = way * math.hypot(speed, turn_rate * _WHEELBASE)
        if wanted_speed:
            wanted = math.atan2(way * turn_rate * _WHEELBASE, abs(speed))
            self._steering = _towards(self._steering, wanted, _STEERING_RATE * seconds)
            wanted_speed *= abs(wanted - self._steering) < _STEERING_SLACK
        limit = _ACCELERATION if wanted_speed * way > self._wheel_speed * way >= 0 else _BRAKING
        before = self._wheel_speed
        self._wheel_speed = _towards(before, wanted_speed, limit * seconds)
        rolled = (before + self._wheel_speed) / 2 * seconds
        self.odometry = self.odometry @ _arc(rolled, self._steering, _WHEELBASE)

        size, wheelbase, offset = self._errors
        rolled *= 1 + size + self._rng.normal(0, _SLIP)
        step = _arc(rolled, self._steering + offset, _WHEELBASE * (1 + wheelbase))
        self.base = self.base @ step
        self.travelled += math.hypot(*step[:2, 3])
        self.fork_height = _towards(self.fork_height, self.height_command, _MAST_SPEED * seconds)


def _towards(value: float, goal: float, step: float) -> float:
    return goal if abs(goal - value) <= step else value + math.copysign(step, goal - value)


def _arc(rolled: float, steering: float, wheelbase: float) -> Array:
    forward, turn = rolled * math.cos(steering), rolled * math.sin(steering) / wheelbase
    return pose(forward * math.cos(turn / 2), forward * math.sin(turn / 2), yaw=turn)
