"""A pallet result drawn over its depth frame."""

from __future__ import annotations

import numpy as np

from depot_core.arrays import Array
from depot_core.drawing import GREY, WHITE, Colour, DepthCanvas
from depot_core.frame import DepthFrame
from pallet_perception.guide import Guidance
from pallet_perception.report import POCKET_STATES, yaw_text
from pallet_perception.result import CLASS_ID, Pallet, PalletResult, Pocket

POCKET_COLOURS: dict[bool | None, Colour] = {
    True: (110, 255, 110),
    False: (70, 70, 255),
    None: (40, 180, 255),
}
_AXIS_LENGTH = 0.2


def draw(frame: DepthFrame, result: PalletResult) -> Array:
    """A BGR uint8 picture, larger than the frame if that is small."""
    return _canvas(frame, result, [""] * len(result.pallets)).image


def draw_guidance(frame: DepthFrame, guidance: Guidance) -> Array:
    """The same, with each pallet's id and which is the target."""
    target = guidance.status.target_id
    names = [f"{'target ' * (track.id == target)}{track.id}: " for track in guidance.tracks]
    return _canvas(frame, guidance.result, names).image


def _canvas(frame: DepthFrame, result: PalletResult, names: list[str]) -> DepthCanvas:
    canvas = DepthCanvas(frame, result.pallets[0].position[2] if result.pallets else None)
    boxes = [canvas.box_pixels(unconfirmed.bbox) for unconfirmed in result.unconfirmed]
    for corners in boxes:
        canvas.polygon(corners, GREY)
    for pallet in reversed(result.pallets):
        for pocket in pallet.pockets:
            corners = canvas.pixels(_pocket_corners(pallet, pocket))
            canvas.polygon(corners, POCKET_COLOURS[pocket.clear], fill=0.2)
        canvas.polygon(canvas.pixels(pallet.outline), WHITE)
        canvas.axes(pallet.position, pallet.rotation, _AXIS_LENGTH)
    # Labels come last so that nothing covers them, and the nearest pallet's gets the best place.
    for pallet, name in zip(result.pallets, names):
        distance = np.linalg.norm(pallet.position)
        text = f"{name}{pallet.pallet_type or CLASS_ID}  {distance:.2f} m  {yaw_text(pallet)}"
        axis_tip = pallet.position + _AXIS_LENGTH * pallet.rotation[:, 2]
        canvas.label(text, canvas.pixels(np.vstack([pallet.outline, axis_tip])), WHITE)
    for unconfirmed, corners in zip(result.unconfirmed, boxes):
        canvas.label(unconfirmed.reason, corners, GREY)
    if result.pallets:
        states = [(words, POCKET_COLOURS[state]) for state, words in POCKET_STATES.items()]
        canvas.legend([("pockets:", WHITE), *states])
    return canvas


def _pocket_corners(pallet: Pallet, pocket: Pocket) -> Array:
    signs = np.array([(0, 1, 1), (0, -1, 1), (0, -1, -1), (0, 1, -1)])
    on_face = (0, pocket.y, pocket.z) + signs * (0, pocket.width / 2, pocket.height / 2)
    corners: Array = pallet.position + on_face @ pallet.rotation.T
    return corners
