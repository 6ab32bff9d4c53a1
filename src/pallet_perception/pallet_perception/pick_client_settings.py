"""The example pick client's settings."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.settings import Settings, setting


@dataclass(frozen=True)
class PickClientSettings(Settings):
    """What the example pick client takes: which pallet, and how to handle it."""

    id: int = setting(-1, "The pallet's id. -1 chooses by the pose below.", low=-1)
    frame: str = setting("", "The frame of that pose, such as `map`. Empty chooses by the id.")
    x: float = setting(0.0, "Metres. The bottom centre of the entry face.")
    y: float = setting(0.0, "Metres.")
    z: float = setting(0.0, "Metres. The forks go to this height first, to look.")
    yaw: float = setting(0.0, "Radians. The way into the pallet.")
    tolerance: float = setting(0.3, "Metres by which x and y may be off.", low=0.01, high=5.0)
    length: float = setting(0.0, "Metres. The pallet's length, if it is known.", low=0.0, high=4.0)
    speed: float = setting(0.15, "Metres a second, going in and backing out.", low=0.02, high=0.5)
    attempts: int = setting(3, "How often to line up before giving up.", low=1, high=10)
    lift: float = setting(0.1, "Metres to raise the forks at full depth.", low=0.06, high=1.0)
    withdraw: float = setting(1.5, "Metres to back out with the pallet.", low=0.0, high=5.0)
