"""Examples for the YOLOv4: whole frames, and the crops around labels that the pipeline makes."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.turned_box import TurnedBox
from depot_sim.parcels import codes
from depot_sim.parcels.camera import Conditions, photograph
from depot_sim.parcels.chance import log_uniform, one_of
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import (
    LabelTruth,
    PrintedLabel,
    cut_to_code,
    invent_layout,
    print_label,
)
from depot_sim.parcels.parcel import Parcel, as_stuck, lay, make_parcel
from depot_sim.parcels.scene import lay_by_label
from depot_sim.parcels.surfaces import any_ground
from depot_sim.world import Random
from depot_training.shards import Example
from waybill_sorter.finder import CLASSES, OUTSIDE
from waybill_sorter.regions import GROWTH

MOST_BOXES = 40
_OVERSAMPLING = 1.5
_CONDITIONS = Conditions(blur=(0.25, 0.85), motion=2.0, gain=(0.45, 1.9), glare=0.7)
_SAMPLES = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 12)] * 2), -1).reshape(-1, 2)


def frame_example(rng: Random, fonts: Fonts, width: int, height: int) -> Example:
    """From a heap of small parcels to one label that fills the picture."""
    scene = _Scene(rng, fonts, width, height)
    size = np.array(scene.image.shape[::-1])
    if rng.random() < 0.14:
        angle = rng.uniform(0, math.tau) if rng.random() < 0.6 else rng.integers(4) * math.pi / 2
        length = size.max() * rng.uniform(0.6, 1.02)
        scene.add_alone(
            _label(rng, fonts, length, rng.random() < 0.35), size[0] / 2, size[1] / 2, angle
        )
        return scene.example()
    length = size.max() * (
        log_uniform(rng, 0.085, 0.3) if rng.random() < 0.7 else rng.uniform(0.3, 0.9)
    )
    labels = [_label(rng, fonts, length * rng.uniform(0.85, 1.15), False) for _ in range(2)]
    margin = one_of(rng, (60, 120, 220)) if length < 0.3 * size.max() else 80
    for _ in range(rng.integers(1, 2 + min(0.5 * (size.max() / length) ** 2, 8))):
        label = one_of(rng, labels)
        x, y = size * (0.5 + rng.uniform(-1, 1, 2) * (0.52 - 0.35 * length / size.max()))
        scene.add(label, rng.random() < 0.88, x, y, rng.uniform(0, math.tau), margin)
    if rng.random() < 0.6:
        angle = rng.uniform(0, math.pi) * (rng.random() < 0.4)
        sides = size * (1, rng.uniform(0.55, 1)) * (rng.uniform(0.7, 1) if angle else 1)
        scene.view = _box(size / 2, sides, angle)
    return scene.example()


def close_up_example(rng: Random, fonts: Fonts, width: int, height: int) -> Example:
    """One label, about where a crop puts it, and now and then nowhere near that."""
    scene = _Scene(rng, fonts, width, height)
    size = np.array(scene.image.shape[::-1])
    is_loose = rng.random() < 0.15
    length = size.max() / GROWTH * (log_uniform(rng, 0.55, 1.6) if is_loose else rng.normal(1, 0.1))
    kind = rng.random()
    label = _label(rng, fonts, length, kind < 0.07)
    is_wide = label.ink.shape[1] > label.ink.shape[0]
    quarters = is_wide + 2 * rng.integers(2) + (rng.random() < 0.1)
    angle = quarters * math.pi / 2 + rng.normal(0, 0.6 if is_loose else 0.05)
    x, y = size * (0.5 + rng.normal(0, 0.1 if is_loose else 0.03, 2))
    if kind < 0.15:
        scene.add_alone(label, x, y, angle)
        return scene.example()
    scene.add(label, rng.random() < 0.95, x, y, angle, 25)
    if rng.random() < 0.25:
        # Another parcel, or the frame's edge, comes in from one side.
        turn = rng.uniform(0, math.tau)
        outward = np.array([math.cos(turn), math.sin(turn)])
        if rng.random() < 0.5:
            x, y = (x, y) + outward * length * rng.uniform(0.85, 1.3)
            scene.add(label, rng.random() < 0.3, x, y, turn, 15)
        else:
            centre = (x, y) - outward * (1000 - length * rng.uniform(0.05, 0.6))
            scene.view = _box(centre, np.full(2, 2000), turn)
    return scene.example()


def _label(rng: Random, fonts: Fonts, length: float, is_bare: bool) -> PrintedLabel:
    """About `length` pixels long."""
    carrier = one_of(rng, codes.shipped_carriers())
    is_known = carrier.layouts and rng.random() < 0.5
    layout = one_of(rng, carrier.layouts) if is_known else invent_layout(rng, fonts)
    px_per_mm = length / (layout.code.width if is_bare else max(layout.size))
    label = print_label(rng, fonts, max(px_per_mm, 1.3), carrier, layout=layout)
    if is_bare:
        return cut_to_code(rng, label)
    # Print too fine for the pixels is set larger and then shrunk.
    scale = px_per_mm / label.px_per_mm
    ink = cv2.resize(label.ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return PrintedLabel(ink, px_per_mm, label.truth.mapped(_scaling(scale)))


def _box(centre: Array, sides: Array, angle: float) -> TurnedBox:
    return TurnedBox(centre[0], centre[1], sides[0], sides[1], angle)


def _scaling(scale: float) -> Array:
    return np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2]])


def _inside(box: TurnedBox, points: Array) -> Array:
    reach = np.abs((points - box.centre) @ box.axes.T)
    inside: Array = (reach[:, 0] <= box.width / 2) & (reach[:, 1] <= box.height / 2)
    return inside


class _Scene:
    """Parcels laid one over another, and what still shows of each label."""

    def __init__(self, rng: Random, fonts: Fonts, width: int, height: int) -> None:
        self.rng, self.fonts, self.size = rng, fonts, (width, height)
        self.image = any_ground(rng, round(width * _OVERSAMPLING), round(height * _OVERSAMPLING))
        self.view = TurnedBox.around(self.image)
        self.labels: list[tuple[LabelTruth, list[TurnedBox]]] = []
        """Each with the parcels that lie on it."""

    def add(
        self,
        label: PrintedLabel,
        is_stuck_on: bool,
        x: float,
        y: float,
        angle: float,
        margin: float,
    ) -> None:
        rng = self.rng
        tilt = one_of(rng, (0.005, 0.015, 0.05))
        parcel = make_parcel(rng, self.fonts, label.px_per_mm, [label] * is_stuck_on, margin, tilt)
        outline = replace(label.truth, box=TurnedBox.around(parcel.mask))
        parcel = replace(parcel, labels=(*parcel.labels, outline))
        *truths, outline = lay_by_label(self.image, parcel, x, y, angle)
        for _, covers in self.labels:
            covers.append(outline.box)
        for truth in truths:
            self._blot(truth)
            self.labels.append((truth, []))

    def add_alone(self, label: PrintedLabel, x: float, y: float, angle: float) -> None:
        """As in a scan or a cropped photo, with nothing around it."""
        rng = self.rng
        self.image[:] = one_of(rng, (OUTSIDE, OUTSIDE, OUTSIDE, 128, 255, 255))
        stuck: Parcel = as_stuck(rng, label, one_of(rng, (0, 0.2)), 0)
        (truth,) = lay(self.image, stuck, x, y, angle)
        self.labels.append((truth, []))

    def _blot(self, truth: LabelTruth) -> None:
        """Stickers, and the patches with which personal details are hidden."""
        rng, label = self.rng, truth.box
        for _ in range(rng.integers(1, 4) * (rng.random() < 0.4)):
            sides = rng.uniform((0.2, 0.04), (0.95, 0.35)) * (label.width, label.height)
            offset = rng.uniform(-0.5, 0.5, 2) * ((label.width, label.height) - sides)
            patch = _box(label.centre + offset @ label.axes, sides, label.angle)
            parts = (truth.line, *truth.other_lines, *truth.logos, *truth.barcodes)
            if all(patch.shared_area(part) < 0.15 * part.area for part in parts):
                cv2.fillConvexPoly(
                    self.image, np.rint(patch.corners).astype(np.int32), rng.uniform(70, 200)
                )

    def example(self) -> Example:
        picture = photograph(self.rng, self.image, _CONDITIONS)
        seen = np.zeros_like(picture)
        cv2.fillConvexPoly(seen, np.rint(self.view.corners).astype(np.int32), 1)
        picture[seen == 0] = one_of(self.rng, (OUTSIDE,) * 5 + (128, 255))
        rows = []
        for truth, covers in self.labels:
            lines = (truth.line, *truth.other_lines)
            for kind, boxes in enumerate(((truth.box,), truth.logos, truth.barcodes, lines)):
                for box in filter(None, (self._shown(box, covers, CLASSES[kind]) for box in boxes)):
                    x, y = (box.centre + 0.5) / _OVERSAMPLING - 0.5
                    rows.append(
                        (
                            kind,
                            x,
                            y,
                            box.width / _OVERSAMPLING,
                            box.height / _OVERSAMPLING,
                            box.angle,
                        )
                    )
        rows = sorted(rows)[:MOST_BOXES]
        rows += [(-1, 0, 0, 1, 1, 0)] * (MOST_BOXES - len(rows))
        image = cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA)
        return {"image": image, "boxes": np.array(rows, np.float32)}

    def _shown(self, box: TurnedBox, covers: list[TurnedBox], name: str) -> TurnedBox | None:
        """The box around what shows of it, if that is enough to find."""
        own = _SAMPLES * (box.width, box.height)
        points = own @ box.axes + box.centre
        shows = _inside(self.view, points) & _inside(TurnedBox.around(self.image), points)
        for cover in covers:
            shows &= ~_inside(cover, points)
        if shows.mean() < (0.2 if name == "label" else 0.4):
            return None
        low, high = own[shows].min(0), own[shows].max(0)
        return _box((low + high) / 2 @ box.axes + box.centre, high - low, box.angle)
