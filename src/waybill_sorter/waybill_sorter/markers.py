"""Parcels and the decision line as shapes for RViz, in the placement's anchor frame."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

from depot_core.arrays import Array
from depot_core.message_maker import MessageMaker
from depot_core.placement import Placement
from depot_core.transforms import moved
from waybill_sorter.drawing import route_colour
from waybill_sorter.report import route_text
from waybill_sorter.sorting.decision import Motion, Parcel, SortStep

_LABEL_SIZE = (0.076, 0.13, 0.004)
_DECIDED_OPACITY, _PENDING_OPACITY = 1.0, 0.4
_TEXT_HEIGHT, _TEXT_ABOVE, _LINE_WIDTH = 0.025, 0.08, 0.008
_ARROW_SECONDS = 0.1
_WHITE = (1, 1, 1, 1)


def step_markers(make: MessageMaker, step: SortStep, placement: Placement) -> list[Any]:
    """None with no belt plane, since nothing then has a place."""
    into = placement.optical_to_anchor
    markers = [
        marker
        for parcel in step.parcels
        if parcel.motion is not None
        for marker in _parcel(make, parcel, parcel.motion, into)
    ]
    if step.line_in_space is not None:
        markers.append(_stroke(make, "line", "LINE_STRIP", into, step.line_in_space))
    return markers


def _parcel(make: MessageMaker, parcel: Parcel, motion: Motion, into: Array) -> Iterator[Any]:
    pose, code = into @ motion.pose, parcel.reading.code
    shade = route_colour(parcel.route)
    opacity = _DECIDED_OPACITY if parcel.decided else _PENDING_OPACITY
    yield make.marker("labels", "CUBE", pose, _LABEL_SIZE, (*np.divide(shade[::-1], 255), opacity))
    if motion.velocity.any():
        way = motion.pose[:3, 3] + np.outer((0, _ARROW_SECONDS), motion.velocity)
        yield _stroke(make, "velocities", "ARROW", into, way)
    text = "\n".join(filter(None, (code.text if code else "", route_text(parcel.route))))
    # RViz's font has no Chinese characters.
    text = text.encode("ascii", "replace").decode()
    above = moved(pose, (0, 0, _TEXT_ABOVE))
    yield make.marker("routes", "TEXT_VIEW_FACING", above, (_TEXT_HEIGHT,) * 3, _WHITE, text)


def _stroke(make: MessageMaker, group: str, shape: str, into: Array, ends: Array) -> Any:
    head_width = 3 * _LINE_WIDTH if shape == "ARROW" else 0
    marker = make.marker(group, shape, into, (_LINE_WIDTH, head_width, 0), _WHITE)
    marker.points = [make.point(end) for end in ends]
    return marker
