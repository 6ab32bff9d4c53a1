"""A frame's guidance as shapes for RViz, in the placement's anchor frame."""

from __future__ import annotations

from functools import partial
from typing import Any, Iterator

import numpy as np

from depot_core.message_maker import MessageMaker
from depot_core.transforms import moved
from pallet_perception.drawing import POCKET_COLOURS
from pallet_perception.guide import Guidance, Tracked
from pallet_perception.pick.status import Status
from pallet_perception.result import CLASS_ID, FACE_THICKNESS

_PALLET_COLOUR, _TARGET_COLOUR = (1, 0.7, 0.2), (0.2, 0.6, 1)
_MEASURED_OPACITY, _PREDICTED_OPACITY = 0.5, 0.25
_WHITE = (1, 1, 1, 1)


def guidance_markers(make: MessageMaker, guidance: Guidance) -> list[Any]:
    """Each pallet's box, pockets, arrow and label, and the tines: green while they may enter."""
    status, view = guidance.status, guidance.view
    markers = [marker for track in guidance.tracks for marker in _pallet(make, track, status)]
    if view.mask is not None:
        colour = _colour(True if status.ok_to_enter else None)
        for low, high in view.mask.forks.tines:
            middle, size = moved(view.forks_pose, np.add(low, high) / 2), np.subtract(high, low)
            markers.append(make.marker("forks", "CUBE", middle, size, colour))
    return markers


def _pallet(make: MessageMaker, track: Tracked, status: Status) -> Iterator[Any]:
    at, pallet, is_target = partial(moved, track.pose), track.pallet, track.id == status.target_id
    centre, size = pallet.box()
    colour = _TARGET_COLOUR if is_target else _PALLET_COLOUR
    opacity = _PREDICTED_OPACITY if track.predicted else _MEASURED_OPACITY
    yield make.marker("pallets", "CUBE", at(centre), size, (*colour, opacity))
    for pocket in () if track.predicted else pallet.pockets:
        middle, opening = at((0, pocket.y, pocket.z)), (FACE_THICKNESS, pocket.width, pocket.height)
        yield make.marker("pockets", "CUBE", middle, opening, _colour(pocket.clear))
    yield make.marker("entry", "ARROW", at((-0.4, 0, 0)), (0.4, 0.03, 0.03), _WHITE)
    text = f"{track.id}: {pallet.pallet_type or CLASS_ID}"
    if is_target:
        text += f"\n{status.judgement.reason.name.lower()}"
    above = at((0, 0, size[2] + 0.15))
    yield make.marker("labels", "TEXT_VIEW_FACING", above, (0.1, 0.1, 0.1), _WHITE, text)


def _colour(clear: bool | None) -> tuple[float, ...]:
    blue, green, red = np.divide(POCKET_COLOURS[clear], 255)
    return red, green, blue, 1
