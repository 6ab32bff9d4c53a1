"""What stands on, around and instead of pallets. Each is a part with its front at x = 0."""

from __future__ import annotations

import numpy as np

from depot_sim.world import BOX, CYLINDER, ELLIPSOID, Part, Random, around


def load(rng: Random, width: float, length: float) -> tuple[Part, float]:
    """Cartons, drums, sacks or odd things to stand on a deck, and their height."""
    part = Part(rng.uniform(0.15, 0.9))
    if rng.random() < 0.25:
        for _ in range(rng.integers(1, 4)):
            x, y = rng.uniform(0.3, 0.7) * length, rng.uniform(-0.25, 0.25) * width
            size = rng.uniform(0.15, 0.6, 3)
            part.add(around(x, size[0]), around(y, size[1]), (0, size[2]), int(rng.integers(3)))
        return part, 0.6
    shape = int(rng.choice((BOX, BOX, BOX, BOX, CYLINDER, ELLIPSOID)))
    setback = 0.0 if rng.random() < 0.2 else rng.uniform(-0.05, 0.15)
    width -= 0.0 if rng.random() < 0.3 else rng.uniform(-0.08, 0.25)
    columns, layers = int(rng.integers(1, 5)), int(rng.integers(1, 4))
    layer_height = rng.uniform(0.15, 0.5)
    gap, untidiness = rng.uniform(0, 0.03), rng.choice((0, 0.005, 0.02))
    bulge = 1.3 if shape == ELLIPSOID else 1.0
    for layer in range(layers):
        for column in range(columns):
            if layer == layers - 1 and rng.random() < 0.15:
                continue
            across = around(((column + 0.5) / columns - 0.5) * width, width / columns - gap)
            start = setback + rng.normal(0, untidiness)
            end = start + min(width / columns, length) if shape == CYLINDER else length
            part.add(
                (start, end), across, (layer * layer_height, (layer + bulge) * layer_height), shape
            )
    return part, layers * layer_height


def film(rng: Random, width: float, length: float, low: float, high: float) -> Part:
    """Stretch wrap from `low` to `high`, which returns light in streaks."""
    part = Part(rng.uniform(0.2, 1.0))
    part.add((-0.004, length), around(0, width + 0.008), (low, high), BOX, rng.uniform(0.05, 0.5))
    return part


def rack(rng: Random, left: float, right: float, levels: list[float]) -> Part:
    """One bay between two uprights, with beams whose tops lie at `levels`."""
    part = Part(rng.uniform(0.2, 0.9))
    post, beam, depth = rng.uniform(0.06, 0.12), rng.uniform(0.06, 0.16), rng.uniform(0.8, 1.1)
    decked = rng.random() < 0.25
    for x in (0, depth):
        for y in ((left, left + post), (right - post, right)):
            part.add((x, x + 0.07), y, (0, 6))
        for level in levels:
            part.add((x, x + 0.05), (right, left), (level - beam, level))
    for level in levels if decked else ():
        part.add((0, depth), (right, left), (level - 0.02, level))
    return part


def forks(rng: Random) -> Part:
    """Two tines that start at the camera and point along +x, their tops at z = 0."""
    part = Part(rng.uniform(0.03, 0.7))
    spacing, width = rng.uniform(0.35, 0.7), rng.uniform(0.08, 0.18)
    length, thickness = rng.uniform(0.7, 1.2), rng.uniform(0.03, 0.06)
    for side in (-0.5, 0.5):
        part.add((0.06, length), around(side * spacing, width), (-thickness, 0))
    return part


def clutter(rng: Random) -> Part:
    """A box, drum, post, heap or person."""
    part = Part(rng.uniform(0.03, 0.9))
    kind = rng.random()
    if kind < 0.15:
        for y in (-0.1, 0.1):
            part.add((0, 0.14), around(y, 0.14), (0, 0.9), CYLINDER)
        part.add((-0.06, 0.2), around(0, 0.5), (0.7, 1.65), ELLIPSOID)
    elif kind < 0.3:
        side = rng.uniform(0.04, 0.4)
        part.add((0, side), around(0, side), (0, rng.uniform(0.6, 4)), int(rng.integers(2)))
    else:
        for _ in range(rng.integers(1, 5)):
            size, at = rng.uniform(0.06, 0.8, 3), rng.uniform(0, 0.35, 3)
            shape = int(rng.choice((BOX, BOX, CYLINDER, ELLIPSOID)))
            part.add((at[0], at[0] + size[0]), around(at[1], size[1]), (0, size[2]), shape)
    return part


def look_alike(rng: Random) -> Part:
    """Something that has a pallet's slab, legs or openings, and is not one."""
    part = Part(rng.uniform(0.2, 0.9))
    builders = (_bench, _row_of_boxes, _stairs, _shelves, _railing, _slab, _jumble)
    builders[rng.choice(len(builders), p=(0.2, 0.17, 0.2, 0.1, 0.06, 0.05, 0.22))](part, rng)
    if rng.random() < 0.35:
        _foliage(part, rng)
    return part


def _bench(part: Part, rng: Random) -> None:
    legs = int(rng.choice((2, 2, 3)))
    # A low bench on three legs would be a pallet.
    height = rng.uniform(0.32, 0.9) if legs == 3 or rng.random() < 0.4 else rng.uniform(0.1, 0.3)
    width, depth, leg = rng.uniform(0.6, 1.9), rng.uniform(0.3, 1.1), rng.uniform(0.03, 0.18)
    part.add((0, depth), around(0, width), (height - rng.uniform(0.02, 0.06), height))
    panels = rng.random() < 0.4
    for y in np.linspace(-1, 1, legs) * (width - leg) / 2:
        for x in [(0, depth)] if panels else [(0, leg), (depth - leg, depth)]:
            part.add(x, around(y, leg), (0, height))


def _row_of_boxes(part: Part, rng: Random) -> None:
    count, width, gap = rng.integers(2, 6), rng.uniform(0.08, 0.35), rng.uniform(0.08, 0.45)
    height, depth = rng.uniform(0.09, 0.35), rng.uniform(0.1, 1.0)
    for y in (np.arange(count) - (count - 1) / 2) * (width + gap):
        part.add((0, depth), around(y, width), (0, height))
    if rng.random() < 0.3:
        part.add((depth + 0.05, depth + 0.5), around(0, 2.5), (0, rng.uniform(0.1, 1.5)))


def _stairs(part: Part, rng: Random) -> None:
    width, rise, run = rng.uniform(0.7, 1.6), rng.uniform(0.12, 0.21), rng.uniform(0.2, 0.32)
    risers, spine = rng.random() < 0.4, rng.random() < 0.3
    for step in range(rng.integers(2, 10)):
        x, top = (step * run, (step + 1) * run + 0.02), (step + 1) * rise
        part.add(x, around(0, width), (0 if risers else top - 0.04, top))
        for side in (-0.5, 0.5):
            part.add(x, around(side * width, 0.05), (top - rise, top))
        if spine:
            part.add((x[1] - 0.06, x[1] + run), around(0, 0.1), (0, top))


def _shelves(part: Part, rng: Random) -> None:
    width, depth, pitch = rng.uniform(0.6, 1.8), rng.uniform(0.25, 0.7), rng.uniform(0.27, 0.5)
    count = int(rng.integers(2, 6))
    for level in range(count + 1):
        part.add((0, depth), around(0, width), (level * pitch + 0.03, level * pitch + 0.06))
    for y in np.linspace(-0.5, 0.5, rng.integers(2, 5)) * width:
        part.add((0, depth), around(y, 0.03), (0, count * pitch + 0.06))


def _railing(part: Part, rng: Random) -> None:
    pitch, post, height = rng.uniform(0.1, 0.7), rng.uniform(0.02, 0.1), rng.uniform(0.35, 1.2)
    for y in np.arange(-1.2, 1.21, pitch):
        part.add((0, post), around(y, post), (0, height))
    part.add((0, post), around(0, 2.4), (height - post, height))


def _jumble(part: Part, rng: Random) -> None:
    """Boards, legs and boxes at random, as furniture is from a distance."""
    for _ in range(rng.integers(8, 30)):
        thin, long, deep = rng.uniform(0.02, 0.12), rng.uniform(0.2, 1.4), rng.uniform(0.03, 0.6)
        sizes = np.array([(deep, long, thin), (thin, thin, long), rng.uniform(0.08, 0.5, 3)])
        size, at = sizes[rng.integers(3)], rng.uniform((0, -1, 0), (0.7, 1, 1.2))
        part.add((at[0], at[0] + size[0]), around(at[1], size[1]), around(at[2], size[2]))


def _foliage(part: Part, rng: Random) -> None:
    """A plant, or anything else that breaks up the lines behind it."""
    stem = rng.uniform((-0.3, -0.8, 0.2), (0.2, 0.8, 1.0))
    for _ in range(rng.integers(5, 30)):
        size, at = rng.uniform(0.04, 0.2, 3), stem + rng.normal(0, (0.1, 0.15, 0.35))
        part.add(around(at[0], size[0]), around(at[1], size[1]), around(at[2], size[2]), ELLIPSOID)


def _slab(part: Part, rng: Random) -> None:
    width, height = rng.uniform(0.6, 1.5), rng.uniform(0.08, 0.22)
    part.add((0, rng.uniform(0.2, 1.2)), around(0, width), (0, height))
