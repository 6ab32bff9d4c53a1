"""What Nav2's docking server must be told to line the forks up short of a pallet."""

from __future__ import annotations

import math
from dataclasses import dataclass

from depot_core.arrays import Array
from depot_core.errors import SettingsError
from depot_core.transforms import heading, moved
from pallet_perception.settings import PalletSettings

_MOST_SKEW = math.radians(3)
_RUN_UP = 1.5


@dataclass(frozen=True)
class DockingParameters:
    """Named as the docking server names them, in metres, radians and seconds."""

    external_detection_translation_x: float
    external_detection_translation_y: float
    staging_x_offset: float
    staging_yaw_offset: float
    dock_backwards: bool
    # Silence is no stop for the server: it drives on until this timeout, and then tries again.
    external_detection_timeout: float = 0.3
    max_retries: int = 0
    # The pose is fused already, and filtering it again would only make it late.
    filter_coef: float = 0.0
    docking_threshold: float = 0.05
    dock_approach_timeout: float = 60.0
    # Stiffer than the stock 3 and 2, which are still turning when they arrive.
    k_phi: float = 3.0
    k_delta: float = 6.0
    beta: float = 0.4
    lambda_: float = 2.0
    slowdown_radius: float = 0.5
    v_linear_min: float = 0.05
    # Slow enough to stop within 10 cm of a fault.
    v_linear_max: float = 0.2
    v_angular_max: float = 0.3


def docking_parameters(settings: PalletSettings, forks_in_base: Array) -> DockingParameters:
    """For forks whose frame has this 4x4 pose in the base frame."""
    if settings.forks is None:
        raise SettingsError("Nav2's offsets derive from the forks, and 'fork_frame' is not set")
    direction = heading(forks_in_base)
    if abs(math.sin(direction)) > _MOST_SKEW:
        raise SettingsError(
            f"the x axis of '{settings.fork_frame}' is {math.degrees(direction):.0f} degrees from "
            "the base frame's; it must point to the tips, straight ahead or straight behind"
        )
    backwards = math.cos(direction) < 0
    tips = moved(forks_in_base, (settings.forks.length, 0, 0))[:2, 3]
    ahead, left = (-tips if backwards else tips).tolist()
    goal = -(ahead + settings.standoff)
    return DockingParameters(
        external_detection_translation_x=goal,
        external_detection_translation_y=-left,
        staging_x_offset=goal - _RUN_UP,
        staging_yaw_offset=math.pi if backwards else 0.0,
        dock_backwards=backwards,
    )
