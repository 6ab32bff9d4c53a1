"""The pallet detector's settings."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.boxes import SUPPRESSIONS
from depot_core.errors import SettingsError
from depot_core.settings import DepthSettings, setting
from pallet_perception.forks import Forks


@dataclass(frozen=True)
class PalletSettings(DepthSettings):
    """How faces are judged, then the forks and the pick, which only the node and a replay use."""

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

    fork_frame: str = setting(
        "",
        "TF frame midway between the tines at the heel, on their top, with +x to the tips. "
        "Empty means that the forks are not described, and `ok_to_enter` is never true.",
    )
    fork_length: float = setting(0.0, "Metres from heel to tip.", low=0.0, high=3.0)
    fork_width: float = setting(0.0, "Metres across one tine.", low=0.0, high=0.4)
    fork_thickness: float = setting(0.0, "Metres, where a tine is thickest.", low=0.0, high=0.15)
    fork_spacing: float = setting(0.0, "Metres between the tines' centres.", low=0.0, high=1.5)
    min_clearance: float = setting(
        0.005,
        "Metres that each tine must have on every side, besides twice the pose's deviation.",
        low=0.0,
        high=0.1,
    )
    end_gap: float = setting(
        0.05,
        "Metres left at full depth between the heel and the face, or the tips and the far end.",
        low=0.0,
        high=0.25,
    )
    unknown_pallet_length: float = setting(
        0.8,
        "Metres. The length of a pallet of no known type, unless its selection gives one.",
        low=0.3,
        high=4.0,
    )
    standoff: float = setting(
        0.35,
        "Metres before the face at which Nav2 leaves the tips. It can overrun by 0.25.",
        low=0.3,
        high=2.0,
    )
    max_frame_age: float = setting(
        0.23,
        "Seconds. When the last frame or odometry is older, `ok_to_enter` is false.",
        low=0.02,
        high=2.0,
    )
    max_prediction_distance: float = setting(
        2.0, "Metres for which an unseen target is carried on odometry.", low=0.0, high=5.0
    )
    max_prediction_time: float = setting(
        15.0, "Seconds for which it is. Past either, it is lost.", low=0.0, high=60.0
    )
    odometry_drift: float = setting(
        0.02,
        "Standard deviation of odometry's error after one metre or one radian, as a share.",
        low=0.001,
        high=0.2,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = ("fork_length", "fork_width", "fork_thickness", "fork_spacing")
        missing = [name for name in sizes if not getattr(self, name)]
        if self.fork_frame and missing:
            raise SettingsError(f"'fork_frame' is set, so {', '.join(missing)} must be too")
        if self.fork_frame and self.fork_spacing <= self.fork_width:
            raise SettingsError("'fork_spacing' is between centres, and must exceed 'fork_width'")

    @property
    def forks(self) -> Forks | None:
        if not self.fork_frame:
            return None
        return Forks(self.fork_length, self.fork_width, self.fork_thickness, self.fork_spacing)
