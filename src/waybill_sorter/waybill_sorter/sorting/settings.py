"""The waybill sorter's settings."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.errors import SettingsError
from depot_core.settings import setting
from waybill_sorter.settings import ReadingSettings


@dataclass(frozen=True)
class WaybillSettings(ReadingSettings):
    """How labels are read, then the routes, then the belt, which only the node and a replay use."""

    routes: str = setting(
        "", "Path of the routing table, CSV or XLSX. Empty: every parcel is rejected as unrouted."
    )
    reject_chute: str = setting("reject", "The chute for parcels that cannot be routed.")
    belt_plane: str = setting(
        "", "Path of the file that `depot calibrate waybill` wrote. Empty: parcels get no pose."
    )
    belt_direction: str = setting(
        "auto",
        "Roughly which way parcels cross the picture. `auto` learns it. `belt_plane` overrides it.",
        choices=("auto", "right", "left", "down", "up"),
    )
    decision_line: float = setting(
        2.0,
        "The line that no parcel crosses undecided, in views along the belt: 0 is where parcels "
        "enter the picture and 1 is where they leave it.",
        low=0.5,
        high=20.0,
    )
    lead_time: float = setting(
        0.2,
        "Seconds before that line by which a parcel is decided. It must cover a frame's latency.",
        low=0.0,
        high=5.0,
    )
    lost_time: float = setting(
        1.0,
        "Seconds after which a label that is no longer seen is decided, if no belt speed comes.",
        low=0.1,
        high=60.0,
    )
    trigger_line: float = setting(
        0.0, "Where the photo-eye's beam is, in the same views.", low=-10.0, high=1.0
    )
    trigger_gap: float = setting(
        0.03,
        "Metres of belt. A shorter gap in the trigger is a bounce, and a shorter pulse no parcel.",
        low=0.001,
        high=0.5,
    )
    max_parcel_length: float = setting(
        1.2, "Metres of belt. A trigger that lasts longer is stuck.", low=0.1, high=5.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.reject_chute.strip():
            raise SettingsError("'reject_chute' must name a chute")
        if self.trigger_line >= self.decision_line:
            raise SettingsError("'trigger_line' must come before 'decision_line'")
