"""Choosing the one pallet to dock to."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Sequence

from depot_core.arrays import Array
from depot_core.errors import DepotError
from depot_core.transforms import heading
from pallet_perception.tracking.track import Track

_RECENTLY_SECONDS = 1.0
_LENGTHS = 0.3, 4.0


class RefusedError(DepotError):
    """A request that cannot be met safely. Nothing has changed."""


@dataclass(frozen=True)
class Request:
    """The fields of depot_msgs/SelectTarget, which says what they mean."""

    id: str = ""
    expected: Array | None = None
    """4x4."""
    frame_id: str = ""
    """Of `expected`. Empty is the fixed frame."""
    tolerance: float = 0.3
    height_tolerance: float = 0.06
    yaw_tolerance: float = 0.5
    length: float = 0.0


def choose(tracks: Sequence[Track], request: Request, expected: Array | None) -> Track:
    """The only track that fits. `expected` is the request's pose in the tracks' frame."""
    if request.length and not _LENGTHS[0] <= request.length <= _LENGTHS[1]:
        raise RefusedError(f"length must be {_LENGTHS[0]} to {_LENGTHS[1]} m, not {request.length}")
    if not request.id and expected is None:
        raise RefusedError("give an id, or an expected pose with its frame")
    fitting = [
        track
        for track in tracks
        if request.id in ("", track.id) and (expected is None or _is_near(track, expected, request))
    ]
    if len(fitting) > 1:
        raise RefusedError(f"ambiguous: pallets {_ids(fitting)} all fit; narrow the tolerances")
    if not fitting:
        in_view = _ids([track for track in tracks if track.in_last_frame]) or "none"
        raise RefusedError(f"no pallet fits the request; in view: {in_view}")
    (track,) = fitting
    if track.on_forks is not None:
        raise RefusedError(f"pallet {track.id} is being carried")
    if track.sightings < 2:
        raise RefusedError(f"pallet {track.id} has been seen in one frame only")
    if track.unseen_seconds > _RECENTLY_SECONDS or track.absence.frames:
        raise RefusedError(f"pallet {track.id} is not in view")
    return track


def _is_near(track: Track, expected: Array, request: Request) -> bool:
    x, y, z = (track.pose[:3, 3] - expected[:3, 3]).tolist()
    turn = math.remainder(heading(track.pose) - heading(expected), math.tau)
    return (
        math.hypot(x, y) <= request.tolerance
        and abs(z) <= request.height_tolerance
        and abs(turn) <= request.yaw_tolerance
    )


def _ids(tracks: Sequence[Track]) -> str:
    return ", ".join(track.id for track in tracks)
