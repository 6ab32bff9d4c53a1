"""The pallet detector's settings."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.boxes import SUPPRESSIONS
from depot_core.settings import DepthSettings, setting


@dataclass(frozen=True)
class PalletSettings(DepthSettings):
    """What the pallet pipeline adds to the reading of depth."""

    suppression: str = setting(
        "gaussian",
        "How a detection loses score to a better one that it overlaps: Soft-NMS or plain NMS.",
        choices=SUPPRESSIONS,
    )
    max_yaw: float = setting(
        50.0, "Degrees. A face turned further from the camera gets no pose.", low=5.0, high=60.0
    )
    max_position_deviation: float = setting(
        0.015,
        "Metres. A face whose centre has a larger standard deviation across gets no pose.",
        low=0.001,
        high=0.1,
    )
    max_yaw_deviation: float = setting(4.0, "Degrees. The same for its yaw.", low=0.05, high=10.0)
    up_deviation: float = setting(
        0.5,
        "Degrees by which a standing pallet may lean from the up direction that TF gives.",
        low=0.01,
        high=20.0,
    )
    clear_depth: float = setting(
        0.15,
        "Metres that the camera must see into an empty pocket to call it clear.",
        low=0.05,
        high=0.7,
    )
    catalogue: str = setting("", "Path of a YAML file with more pallet types. Empty adds none.")
    type_tolerance: float = setting(
        0.012,
        "Metres by which each measured size may differ from a catalogue entry's.",
        low=0.001,
        high=0.05,
    )
