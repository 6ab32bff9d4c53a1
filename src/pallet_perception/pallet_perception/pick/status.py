"""The heartbeat of a pick. depot_msgs/PickStatus says what each field means."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from pallet_perception.forks import Forks
from pallet_perception.pick.fit import Fit, room_when_centred
from pallet_perception.tracking.track import Track

State = IntEnum("State", "IDLE APPROACHING ENTERING INSERTED CARRYING", start=0)
Reason = IntEnum(
    "Reason",
    "NO_TARGET FORKS_LOADED NO_CAMERA NO_ODOMETRY TARGET_LOST TARGET_MOVED NO_FORKS POCKET_BLOCKED "
    "PATH_BLOCKED FORKS_DO_NOT_FIT WRONG_HEIGHT NOT_LINED_UP POCKET_NOT_SEEN READY",
    start=0,
)


class Judgement(NamedTuple):
    """Why the forks may or may not enter."""

    reason: Reason
    words: str


@dataclass(frozen=True)
class Status:
    """What was not known is None."""

    stamp: float
    judgement: Judgement
    state: State = State.IDLE
    fork_frame: str = ""
    target_id: str | None = None
    carried_id: str | None = None
    predicted: bool = False
    forks_behind: bool = False
    fork_height: float | None = None
    fit: Fit | None = None
    seen_depth: float | None = None
    stacked_ids: tuple[str, ...] = ()
    load_height: float | None = None

    @property
    def ok_to_enter(self) -> bool:
        return self.judgement.reason is Reason.READY

    def figures(self) -> dict[str, float | None]:
        """The lengths and angles, under their names in the message."""
        fit, height = self.fit, self.fork_height
        return {
            "fork_height": height,
            "fork_height_needed": None
            if fit is None or height is None
            else height + fit.rise_needed,
            "insertion_depth": fit.depth if fit else None,
            "insertion_depth_needed": fit.depth_needed if fit else None,
            "lateral_error": fit.lateral_error if fit else None,
            "yaw_error": fit.yaw_error if fit else None,
            "seen_depth": self.seen_depth,
            "load_height": self.load_height,
        }


def judge_entry(
    track: Track, forks: Forks, fit: Fit, is_path_blocked: bool, min_clearance: float
) -> Judgement:
    """For a target whose pose can be trusted."""
    if blocked := _pockets(track, clear=False):
        return Judgement(Reason.POCKET_BLOCKED, f"something is in the {blocked}")
    if is_path_blocked:
        return Judgement(Reason.PATH_BLOCKED, "something stands between the forks and the face")
    if min(room := room_when_centred(forks, track.shape)) < min_clearance:
        words = f"even centred, the tines have {_mm(room[0])} across and {_mm(room[1])} in height"
        return Judgement(Reason.FORKS_DO_NOT_FIT, words)

    _, y, z, _, _, yaw = track.deviations().tolist()
    across, upright = (
        2 * math.hypot(y, yaw * fit.depth_needed) + min_clearance,
        2 * z + min_clearance,
    )
    if fit.gap_upright < upright:
        words = (
            f"{'raise' if fit.rise_needed > 0 else 'lower'} the forks {_mm(abs(fit.rise_needed))}; "
            f"each tine needs {_mm(upright)} above and below"
        )
        return Judgement(Reason.WRONG_HEIGHT, words)
    # Facing away, or from beyond the pallet, the tines' line can pass through the pockets too.
    is_before = abs(fit.yaw_error) < math.pi / 4 and fit.depth < fit.depth_needed
    if fit.gap_across < across or not is_before:
        words = (
            f"the pallet is {_mm(abs(fit.lateral_error))} {_side(fit.lateral_error)} of the forks' "
            f"line, turned {abs(math.degrees(fit.yaw_error)):.1f} degrees {_side(fit.yaw_error)}; "
            f"each tine needs {_mm(across)}"
        )
        return Judgement(Reason.NOT_LINED_UP, words)
    if unseen := _pockets(track, clear=None):
        return Judgement(Reason.POCKET_NOT_SEEN, f"the camera has not seen into the {unseen}")
    return Judgement(Reason.READY, "both tines fit and both pockets are clear")


def _pockets(track: Track, clear: bool | None) -> str:
    sides = [side for side, seen in zip(("left", "right"), track.pockets) if seen.clear is clear]
    return f"{' and the '.join(sides)} pocket" if sides else ""


def _side(error: float) -> str:
    return "left" if error > 0 else "right"


def _mm(metres: float) -> str:
    return f"{1000 * metres:.0f} mm"
