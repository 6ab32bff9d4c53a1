"""Pallets of four constructions, in standard and arbitrary sizes, new or worn."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from depot_core.arrays import Array
from depot_sim.world import (
    BOX,
    CYLINDER,
    ELLIPSOID,
    FaceLayout,
    Part,
    PlacedFace,
    Random,
    Span,
    World,
    around,
    pose,
)

STYLES = ("block", "stringer", "runner", "nine_leg")


@dataclass(frozen=True)
class PalletDesign:
    """A pallet as seen from its front and from its side."""

    style: str
    front: FaceLayout
    side: FaceLayout
    """Its width is the pallet's length."""
    four_way: bool = True

    @property
    def turned(self) -> PalletDesign:
        """The same pallet with its side to the front."""
        return replace(self, front=self.side, side=self.front)


EPAL = PalletDesign(
    "block",
    FaceLayout(0.8, 0.144, 0.1, 0.145, 0, 0.1),
    FaceLayout(1.2, 0.144, 0.145, 0.145, 0.022, 0.1),
)
GMA = PalletDesign(
    "stringer",
    FaceLayout(1.017, 0.121, 0.035, 0.035, 0.016, 0.105),
    FaceLayout(1.219, 0.121, 0.15, 0.45, 0, 0.05),
    four_way=False,
)
THREE_RUNNER = PalletDesign(
    "runner",
    FaceLayout(1.0, 0.15, 0.1, 0.12, 0, 0.115),
    FaceLayout(1.2, 0.15, 0.18, 0.2, 0.025, 0.115),
)
STANDARD = {design.style: design for design in (EPAL, GMA, THREE_RUNNER)}


def random_design(rng: Random) -> PalletDesign:
    """A standard pallet a third of the time, and otherwise one that matches no standard."""
    style = str(rng.choice(STYLES, p=(0.37, 0.22, 0.26, 0.15)))
    design = STANDARD[style] if style in STANDARD and rng.random() < 0.4 else _arbitrary(rng, style)
    return design.turned if design.four_way and rng.random() < 0.45 else design


def _arbitrary(rng: Random, style: str) -> PalletDesign:
    if style == "stringer":
        board, stringer = rng.uniform(0.014, 0.026), rng.uniform(0.025, 0.09)
        top = board + rng.uniform(0.08, 0.115)
        bottom = board if rng.random() < 0.75 else 0.0
        width = 3 * stringer + 2 * rng.uniform(0.32, 0.55)
        front = FaceLayout(width, top + board, stringer, stringer, bottom, top)
        side = replace(GMA.side, width=rng.uniform(0.9, 1.3), height=front.height)
        return PalletDesign(style, front, side, four_way=False)
    top = rng.uniform(0.085, 0.135)
    height = top + rng.uniform(0.02, 0.06)
    board = 0.0 if style == "nine_leg" else rng.uniform(0.014, 0.028)

    def face(bottom: float) -> FaceLayout:
        outer = rng.uniform(0.06, 0.16) if rng.random() < 0.6 else rng.uniform(0.14, 0.23)
        centre = outer * rng.uniform(0.85, 1.55) if rng.random() < 0.7 else rng.uniform(0.06, 0.34)
        width = min(2 * outer + centre + 2 * rng.uniform(0.21, 0.44), 1.5)
        return FaceLayout(width, height, outer, centre, bottom, top)

    front = face(board if rng.random() < 0.25 else 0.0)
    return PalletDesign(style, front, face(board), style != "runner" or rng.random() < 0.75)


def add_pallet(
    world: World,
    rng: Random,
    design: PalletDesign,
    where: Array,
    *,
    worn: bool = False,
    blocked: tuple[bool, bool] = (False, False),
) -> None:
    """Put a pallet into the world with the origin of its front face at `where`."""
    front, length = design.front, design.side.width
    part = Part(rng.uniform(0.25, 0.8))
    _add_blocks(part, rng, design, worn)
    _add_bottom_boards(part, design)
    _add_deck(part, rng, design, worn)
    world.add(part, where)
    for side, is_blocked in zip((1, -1), blocked):
        if is_blocked:
            world.add(_obstruction(rng, front, side), where)

    faces = [(where, front, blocked), (where @ pose(length, yaw=math.pi), front, blocked[::-1])]
    for side in (1, -1) if design.four_way else ():
        turn = pose(length / 2, side * front.width / 2, yaw=-side * math.pi / 2)
        faces.append((where @ turn, design.side, (False, False)))
    number = len(world.faces)
    world.faces += [PlacedFace(at, size, number, state) for at, size, state in faces]


def _rows(design: PalletDesign) -> list[Span]:
    """Where the three rows of blocks lie along the pallet."""
    middle = design.side.width / 2
    return [(low + middle, high + middle) for low, high in design.side.block_spans]


def _add_blocks(part: Part, rng: Random, design: PalletDesign, worn: bool) -> None:
    top = design.front.pocket_top
    wear = rng.choice(("chamfer", "taper", "round", "shift")) if worn else None
    cut = rng.uniform(0.006, 0.018)
    for y in design.front.block_spans:
        if not design.four_way:
            notched = design.style == "stringer" and rng.random() < 0.5
            part.add((0, design.side.width), y, (design.side.pocket_top * notched, top))
        for x in _rows(design):
            slim = min(y[1] - y[0], x[1] - x[0]) < 0.06 or not design.four_way
            if wear is None or slim:
                part.add(x, y, (0, top))
            elif wear == "chamfer":
                for share in (0.0, 0.5, 1.0):
                    part.add(_inset(x, cut * share), _inset(y, cut * (1 - share)), (0, top))
            elif wear == "taper":
                for share in (0.0, 0.25, 0.5, 0.75):
                    low = top * (0.75 - share)
                    part.add(_inset(x, cut * share), _inset(y, cut * share), (low, top))
            elif wear == "round":
                part.add(x, y, (0, top), CYLINDER)
                part.add(_inset(x, 0.004), _inset(y, (y[1] - y[0]) / 5), (0, top))
            else:
                part.add(
                    tuple(x + rng.normal(0, 0.003, 2)), tuple(y + rng.normal(0, 0.003, 2)), (0, top)
                )


def _add_bottom_boards(part: Part, design: PalletDesign) -> None:
    front, side = design.front, design.side
    for y in front.block_spans if side.pocket_bottom else ():
        part.add((0, side.width), y, (0, side.pocket_bottom))
    for x in _rows(design) if front.pocket_bottom else ():
        part.add(x, around(0, front.width), (0, front.pocket_bottom))


def _add_deck(part: Part, rng: Random, design: PalletDesign, worn: bool) -> None:
    front, length = design.front, design.side.width
    across, low = around(0, front.width), front.pocket_top
    if design.style in ("runner", "nine_leg") and rng.random() < 0.75:
        part.add((0, length), across, (low, front.height))
        return
    if design.style != "stringer":  # boards lie on cross members rather than on the blocks
        low = (low + front.height) / 2
        for x in _rows(design):
            part.add(x, across, (front.pocket_top, low))
    boards_across = design.style == "stringer" or rng.random() < 0.5
    start, end = (0, length) if boards_across else across
    count = int(rng.integers(5, 10))
    board = (end - start) / count * rng.uniform(0.65, 0.95)
    for index, first in enumerate(np.linspace(start, end - board, count)):
        span, other = (first, first + board), across if boards_across else (0, length)
        if worn and index and rng.random() < 0.2:  # a board broken off short
            other = (other[0] + rng.uniform(0, 0.6), other[1])
        x, y = (span, other) if boards_across else (other, span)
        part.add(x, y, (low, front.height))


def _inset(span: Span, by: float) -> Span:
    return span[0] + by, span[1] - by


def _obstruction(rng: Random, face: FaceLayout, side: int) -> Part:
    """Something lying in a pocket, big enough to stop a tine."""
    part = Part(rng.uniform(0.2, 0.8))
    width = rng.uniform(0.06, face.pocket_width * 0.8)
    middle = (face.centre_block + face.pocket_width) / 2
    y = side * middle + rng.uniform(-0.5, 0.5) * (face.pocket_width - width)
    start = rng.uniform(-0.03, 0.2)
    top = face.pocket_bottom + rng.uniform(0.6, 1) * (face.pocket_top - face.pocket_bottom)
    shape = int(rng.choice((BOX, BOX, CYLINDER, ELLIPSOID)))
    part.add((start, start + rng.uniform(0.05, 0.25)), around(y, width), (0, top), shape)
    return part
