"""The rules and the control law by which Nav2's docking server approaches a detected dock.

The law is Park and Kuipers' (2011). Staging, retries and the costmap check are not modelled.
"""

from __future__ import annotations

import math

from depot_core.arrays import Array
from depot_core.transforms import heading, inverse
from depot_sim.world import pose
from pallet_perception.nav2 import DockingParameters

_FIRST_DETECTION_SECONDS = 5.0
# The server steers for a point this far past the goal, where the law is still calm.
_AIM_PAST = 0.25


class DockingFailedError(Exception):
    """The server aborts its action."""


class Approach:
    """One goal, from the first detection until the base is near enough."""

    def __init__(self, parameters: DockingParameters, now: float) -> None:
        self._parameters, self._started = parameters, now
        self._goal: Array | None = None

    def command(
        self, now: float, base: Array, detection: tuple[float, Array] | None
    ) -> tuple[float, float] | None:
        """Speed and turn rate, or None once docked. `detection` is the last stamp and pose."""
        rules = self._parameters
        if self._goal is not None:
            if math.dist(base[:2, 3], self._goal[:2, 3]) < rules.docking_threshold:
                return None
            if now - self._started > rules.dock_approach_timeout:
                raise DockingFailedError("timed out")
        if detection is None or now - detection[0] > rules.external_detection_timeout:
            if self._goal is None and now - self._started < _FIRST_DETECTION_SECONDS:
                return 0.0, 0.0
            raise DockingFailedError("no detection")
        x, y = detection[1][:2, 3]
        dock = pose(x, y, yaw=heading(detection[1]))
        offset = rules.external_detection_translation_x, rules.external_detection_translation_y
        self._goal = dock @ pose(*offset)
        facing = base @ pose(yaw=math.pi if rules.dock_backwards else 0)
        speed, turn_rate = self._steer(inverse(facing) @ self._goal @ pose(_AIM_PAST))
        return -speed if rules.dock_backwards else speed, turn_rate

    def _steer(self, aim: Array) -> tuple[float, float]:
        rules = self._parameters
        distance, bearing = math.hypot(*aim[:2, 3]), math.atan2(aim[1, 3], aim[0, 3])
        # The aim's heading and our own, both measured from the line of sight.
        theirs, ours = math.remainder(heading(aim) - bearing, math.tau), -bearing
        wanted = math.atan(-rules.k_phi * theirs)
        sight_gain = 1 + rules.k_phi / (1 + (rules.k_phi * theirs) ** 2)
        curvature = -(rules.k_delta * (ours - wanted) + sight_gain * math.sin(ours)) / distance
        in_bends = 1 / (1 + rules.beta * abs(curvature) ** rules.lambda_)
        speed = rules.v_linear_max * min(in_bends, distance / rules.slowdown_radius)
        speed = min(max(speed, rules.v_linear_min), rules.v_angular_max / (abs(curvature) + 1e-9))
        return speed, speed * curvature
