"""Compares what the node publishes during a pick with the simulator's truth."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from depot_msgs.msg import PickStatus

from depot_cli.pick_demo.rig import PickRig
from depot_core.transforms import heading, inverse, moved
from depot_sim.docking.site import SitePallet
from pallet_perception.pick.status import State

# Half the least distance between two pallets, on the floor and in height.
_WRONG_PALLET = np.array([0.3, 0.3, 0.06])


class DockError(NamedTuple):
    """Of `detected_dock_pose`, along the true pallet's axes. Metres and degrees."""

    range: float
    across: float
    height: float
    yaw: float


class Judge:
    """Watches every step of a rig."""

    def __init__(self, rig: PickRig, target: SitePallet) -> None:
        self._rig, self._target = rig, target
        self.at_entry: DockError | None = None
        """When the tips really crossed the face."""
        self.deepest = -math.inf
        self.depth_needed = self.seen_depth = math.nan
        self.was_wrong_pallet = False
        self.states: list[State] = []
        self._started = rig.now
        rig.on_step.append(self._watch)

    @property
    def depth(self) -> float:
        """Of the tips past the face."""
        truck = self._rig.truck
        tips = moved(truck.forks_pose, (truck.design.forks.length, 0, 0))
        return float((inverse(self._target.pose) @ tips)[0, 3])

    def error(self) -> DockError | None:
        """Odometry's drift is no error: the pose is judged as the truck would use it now."""
        detection = self._rig.server.detection
        if detection is None or detection[0] < max(self._started, self._rig.now - 0.2):
            return None
        offset = inverse(self._rig.truck.in_odometry(self._target.pose)) @ detection[1]
        x, y, z = offset[:3, 3].tolist()
        return DockError(x, y, z, math.degrees(heading(offset)))

    def _watch(self) -> None:
        status, error = self._rig.status, self.error()
        if not self.states or self.states[-1] != status.state:
            self.states.append(State(status.state))
        if status.state == PickStatus.APPROACHING:
            self.depth_needed, self.seen_depth = status.insertion_depth_needed, status.seen_depth
        if error is not None and self._target.on_forks is None:
            self.was_wrong_pallet |= bool((np.abs(error[:3]) > _WRONG_PALLET).any())
        if self.at_entry is None and self.depth > 0:
            self.at_entry = error
        self.deepest = max(self.deepest, self.depth)
