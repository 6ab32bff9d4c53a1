"""Our docking parameters in the terms of one release of Nav2's docking server, faults included."""

from __future__ import annotations

import math
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from depot_core.errors import SettingsError
from depot_core.node_settings import NodeSettings
from pallet_perception.nav2 import DockingParameters

SERVER_NAME = "docking_server"
NO_COSTMAP = "none"

_DOCK_TYPE = "pallet"
# The server steers for a point this far past its goal, and stops as it comes to the goal.
_PROJECTION = 0.25


@dataclass(frozen=True)
class Release:
    """Humble's opennav_docking is 0.0.2, and Jazzy's is 1.3."""

    version: tuple[int, ...]
    is_humble_branch: bool = False
    """Built from source, with later releases' fixes but still with the version 0.0.2."""

    @classmethod
    def installed_in(cls, prefix: Path) -> Release:
        manifest = ET.parse(prefix / "share" / "opennav_docking" / "package.xml")
        version = tuple(map(int, manifest.findtext("version", "").split(".")))
        return cls(version, version < (1,) and (prefix / "lib" / "libcontroller.so").exists())

    def has_fix_of(self, *version: int) -> bool:
        return self.is_humble_branch or self.version >= version


def server_parameters(
    docking: DockingParameters, frames: NodeSettings, release: Release, costmap: str
) -> dict[str, Any]:
    """What goes under the server's `ros__parameters`. `costmap` is a node's name or NO_COSTMAP."""
    if not frames.fixed_frame:
        raise SettingsError("docking needs odometry, and 'fixed_frame' is not set")
    if frames.base_frame != "base_link" and not release.has_fix_of(1, 3, 3):
        raise SettingsError(
            f"opennav_docking {'.'.join(map(str, release.version))} judges arrival by 'base_link' "
            f"whatever it is told, so 'base_frame' cannot be '{frames.base_frame}'"
        )
    parameters = {
        "base_frame": frames.base_frame,
        "fixed_frame": frames.fixed_frame,
        "dock_backwards": docking.dock_backwards,
        "max_retries": docking.max_retries,
        "dock_approach_timeout": docking.dock_approach_timeout,
        # Releases after Jazzy send TwistStamped unless told, and the pick client sends Twist.
        "enable_stamped_cmd_vel": False,
        "controller": _controller(docking, costmap),
        "dock_plugins": [_DOCK_TYPE],
        _DOCK_TYPE: {**_plugin(release), **_detection(docking), **_goal(docking, release)},
    }
    if not release.has_fix_of(1, 3, 3):
        # It cannot be configured with no docks. No such frame exists, so this one leads nowhere.
        unused = {"type": _DOCK_TYPE, "frame": "no_such_frame", "pose": [0.0, 0.0, 0.0]}
        parameters.update(docks=["unused"], unused=unused)
    return parameters


def _controller(docking: DockingParameters, costmap: str) -> dict[str, Any]:
    return {
        "k_phi": docking.k_phi,
        "k_delta": docking.k_delta,
        "beta": docking.beta,
        "lambda": docking.lambda_,
        "slowdown_radius": docking.slowdown_radius,
        "v_linear_min": docking.v_linear_min,
        "v_linear_max": docking.v_linear_max,
        "v_angular_max": docking.v_angular_max,
        "use_collision_detection": costmap != NO_COSTMAP,
        "costmap_topic": f"{costmap}/costmap_raw",
        "footprint_topic": f"{costmap}/published_footprint",
    }


def _plugin(release: Release) -> dict[str, Any]:
    if release.version >= (1, 3, 3):
        return {"plugin": "opennav_docking::SimpleNonChargingDock"}
    return {"plugin": "opennav_docking::SimpleChargingDock", "use_battery_status": False}


def _detection(docking: DockingParameters) -> dict[str, Any]:
    return {
        "use_external_detection_pose": True,
        "external_detection_timeout": docking.external_detection_timeout,
        "filter_coef": docking.filter_coef,
        # The defaults suit an AprilTag.
        "external_detection_rotation_roll": 0.0,
        "external_detection_rotation_pitch": 0.0,
        "staging_x_offset": docking.staging_x_offset,
        "staging_yaw_offset": docking.staging_yaw_offset,
    }


def _goal(docking: DockingParameters, release: Release) -> dict[str, float]:
    """Where the base stops. Older releases get that wrong when the truck backs up to it."""
    x, y = docking.external_detection_translation_x, docking.external_detection_translation_y
    yaw, threshold = 0.0, docking.docking_threshold
    if docking.dock_backwards and not release.has_fix_of(1, 3, 12):
        # They steer for a point short of the goal, and circle there. A goal twice as much further
        # on puts that point right, and a threshold as much wider ends the approach where it should.
        x, threshold = x + 2 * _PROJECTION, threshold + 2 * _PROJECTION
    if docking.dock_backwards and not release.has_fix_of(1, 3, 2):
        # They also try to arrive facing the pallet. The offsets turn round with the goal.
        x, y, yaw = -x, -y, math.pi
    return {
        "external_detection_translation_x": x,
        "external_detection_translation_y": y,
        "external_detection_rotation_yaw": yaw,
        "docking_threshold": threshold,
    }
