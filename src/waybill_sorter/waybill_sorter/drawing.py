"""Labels drawn over their frame, which is veiled so that no name, address or number shows."""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.drawing import GREY, WHITE, Colour
from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from depot_core.veiled_canvas import VeiledCanvas
from waybill_sorter.grammar import SortCode
from waybill_sorter.report import angle_text, route_text
from waybill_sorter.result import Label, WaybillResult
from waybill_sorter.sorting.decision import Parcel, Reason, Route, SortStep

ROUTED: Colour = (110, 235, 110)
UNROUTED: Colour = (40, 190, 255)
REJECTED: Colour = (110, 110, 255)
_LINE_MARGIN = 0.12


class _Caption(NamedTuple):
    name: str
    code: SortCode | None
    route: Route | None


def draw(frame: ImageFrame, result: WaybillResult, routes: Sequence[Route]) -> Array:
    """A BGR uint8 picture, 640 to 1280 pixels long. There is a route for each label."""
    captions = [_Caption("", label.code, route) for label, route in zip(result.labels, routes)]
    return _drawn(VeiledCanvas(frame), result.labels, captions)


def draw_step(frame: ImageFrame, result: WaybillResult, step: SortStep) -> Array:
    """The same, with the decision line and what all frames have shown of each parcel."""
    canvas = VeiledCanvas(frame)
    if step.line is not None:
        canvas.polygon(canvas.pixels(step.line), WHITE)
    captions = [_followed(label, parcel) for label, parcel in zip(result.labels, step.of_labels)]
    return _drawn(canvas, result.labels, captions)


def _followed(label: Label, parcel: Parcel | None) -> _Caption:
    if parcel is None:
        return _Caption("", label.code, None)
    number = parcel.id.rpartition("-")[2]
    return _Caption(f"#{number}{' decided' * parcel.decided}", parcel.reading.code, parcel.route)


def _drawn(canvas: VeiledCanvas, labels: Sequence[Label], captions: Sequence[_Caption]) -> Array:
    # Logos stay veiled too, since what is taken for one may be someone's name.
    lines = [_trusted_line(label) for label in labels]
    for line in filter(None, lines):
        canvas.unveil(line)
    for label, caption in zip(labels, captions):
        for part in (*label.logos, *label.barcodes):
            canvas.polygon(canvas.pixels(part.corners), GREY, weight=0.7)
        corners, colour = canvas.pixels(label.box.corners), route_colour(caption.route)
        canvas.polygon(corners, colour)
        canvas.polygon(corners[:2], colour, weight=5)
    # Captions come last so that nothing covers them.
    for label, caption, own_line in zip(labels, captions, lines):
        inset = canvas.straightened(own_line) if own_line else None
        corners, colour = canvas.pixels(label.box.corners), route_colour(caption.route)
        if (plate := canvas.label(_text(label, caption), corners, colour, inset)) is not None:
            leads = np.stack([corners, corners.clip(*plate)], axis=1)
            canvas.polygon(min(leads, key=lambda ends: math.dist(*ends)), colour, weight=1)
    return canvas.image


def _trusted_line(label: Label) -> TurnedBox | None:
    if label.code is None or label.line is None:
        return None
    margin = _LINE_MARGIN * label.line.height
    return label.line.resized(label.line.width + 2 * margin, label.line.height + 2 * margin)


def _text(label: Label, caption: _Caption) -> str:
    lines = (
        caption.code.text if caption.code else "",
        _route_text(caption.route) if caption.route else "not followed",
        "  ".join(filter(None, (caption.name, label.carrier, angle_text(label)))),
    )
    return "\n".join(filter(None, lines))


def _route_text(route: Route) -> str:
    """OpenCV's font has no Chinese. The inset shows a code's, and the table's row a chute's."""
    is_drawable = route.chute.isascii() or route.row is None
    return route_text(route) if is_drawable else f"chute of row {route.row}"


def route_colour(route: Route | None) -> Colour:
    if route is None:
        return GREY
    return {None: ROUTED, Reason.UNROUTED: UNROUTED}.get(route.reason, REJECTED)
