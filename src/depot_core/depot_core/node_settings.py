"""The settings of a live node. They are here so that its YAML can be read without ROS."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.settings import Settings, setting


@dataclass(frozen=True)
class NodeSettings(Settings):
    """What every node has besides its detector's settings."""

    autostart: bool = setting(
        False, "Configure and activate at start-up. The launch files turn it on."
    )
    fixed_frame: str = setting(
        "odom", "A level frame that stays put. TF frames and markers hang from it when TF has it."
    )
    base_frame: str = setting(
        "base_link", "A level frame on the robot. It gives the up direction with no fixed frame."
    )
    tf_prefix: str = setting("", "Put before the names of published TF frames: one per camera.")
    tf_timeout: float = setting(
        0.05, "Seconds that a frame waits for the transform at its stamp.", low=0.0, high=1.0
    )
    camera_timeout: float = setting(
        0.7, "Seconds without a frame before diagnostics go to ERROR.", low=0.1, high=3600.0
    )
    worker_timeout: float = setting(
        3.0,
        "Seconds on one frame before it counts as a hang, which stops the bond's heartbeat.",
        low=0.1,
        high=3600.0,
    )
