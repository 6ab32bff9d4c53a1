"""Where the truck and its forks are, as TF has it."""

from __future__ import annotations

from typing import NamedTuple

from depot_core.arrays import Array
from depot_core.placement import Situation
from depot_core.transforms import ExtrapolationError, TransformError
from pallet_perception.forks import Forks, TineMask
from pallet_perception.settings import PalletSettings


class ForkPose(NamedTuple):
    """The forks in the fixed frame, at the latest time that TF knows."""

    forks: Forks
    pose: Array
    floor: float
    """The height of the base frame."""
    behind: bool
    """Whether the tips point against the base frame's x."""
    stamp: float | None
    """None if nothing between the two frames moves."""


def locate_forks(situation: Situation, settings: PalletSettings) -> ForkPose:
    """Raises TransformError if they are not described, or not in TF."""
    if settings.forks is None:
        raise TransformError("the forks are not described: set 'fork_frame' and their sizes")
    tree, frames = situation.transforms, situation.settings
    stamp = tree.latest_stamp(frames.fixed_frame, settings.fork_frame)
    pose = tree.lookup(frames.fixed_frame, settings.fork_frame, stamp)
    base = tree.lookup(frames.fixed_frame, frames.base_frame, None)
    return ForkPose(
        settings.forks, pose, float(base[2, 3]), bool(base[:3, 0] @ pose[:3, 0] < 0), stamp
    )


def tine_mask(situation: Situation, settings: PalletSettings, stamp: float) -> TineMask | None:
    """The forks as the camera saw them at `stamp`, if TF says."""
    if settings.forks is None:
        return None
    placement, tree = situation.placement, situation.transforms
    frames = settings.fork_frame, placement.header.frame_id
    try:
        try:
            to_forks = tree.lookup(*frames, stamp)
        except ExtrapolationError:  # A mast is slow, and its encoder may run behind the camera.
            to_forks = tree.lookup(*frames, None)
    except TransformError:
        return None
    return TineMask(settings.forks, to_forks @ placement.optical_to_source)
