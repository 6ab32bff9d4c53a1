"""How far a replay may stray from a baseline."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.settings import Settings, setting


@dataclass(frozen=True)
class Tolerances(Settings):
    """Words, flags and counts must always be equal."""

    position: float = setting(0.005, "Metres, for positions and sizes.", low=0.0)
    angle: float = setting(0.25, "Degrees, for orientations.", low=0.0, high=180.0)
    score: float = setting(0.05, "For the detector's confidence.", low=0.0, high=1.0)
    bbox: float = setting(3.0, "Pixels, for each side of a box.", low=0.0)
    frames: float = setting(
        0.0, "The share of a bag's frames that may differ by more than these.", low=0.0, high=1.0
    )
