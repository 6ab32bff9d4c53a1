"""The simulated belt with no pictures: its labels as a finder with known faults would give them."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.belt import CAMERA_HEIGHT, Belt, BeltPlan
from depot_sim.parcels.belt_run import run_belt
from depot_sim.parcels.belt_score import Score
from waybill_sorter.grammar import SortCode
from waybill_sorter.result import Fault, Label, WaybillResult
from waybill_sorter.sorting.plane import write_plane
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.sorter import Sorter

SIZE = (2012, 1518)
BLANK = np.broadcast_to(np.uint8(0), SIZE[::-1])


def code(text, *carriers):
    return SortCode(text, tuple(text.split()), carriers or ("Yunda",))


def label(x, y=700, text="902A M088-00 F8", angle=0.3, **changes):
    box = TurnedBox(x, y, 228, 390, angle)
    found = Label(box, 0.9, code(text), None, 0.999) if text else Label(box, 0.9)
    return replace(found, **changes)


def frame(stamp, calibration=None):
    return ImageFrame(BLANK, calibration, stamp, "camera")


@dataclass(frozen=True)
class Rig:
    rate: float = 10
    turn: float = 0
    """Degrees from the picture's +x to the way that the belt runs."""
    dropped: float = 0
    missed: float = 0
    clipped: bool = False
    """Whether a cut-off label's box holds only the part in view."""
    plane: bool = False
    trigger: bool = False
    speed: bool = False
    line: float = 2.0
    alike: bool = False
    """Whether all labels lie upright, in the middle of the belt."""
    dark: tuple = (0, 0)
    """The times between which no frames come."""


def labels_on(belt, stamp, rig, rng):
    """Each label in view, with its parcel."""
    travel, axes = belt.travel(stamp), TurnedBox(0, 0, 1, 1, math.radians(rig.turn)).axes
    view = TurnedBox.around(BLANK)
    for parcel in belt.parcels:
        if abs(parcel.outline.x + travel) > 0.7:
            continue
        scale = belt.calibration.camera.fx / (CAMERA_HEIGHT - parcel.height)
        outline = replace(parcel.outline, y=0, angle=0) if rig.alike else parcel.outline
        for at, printed in enumerate(parcel.codes):
            beside = outline.axes[0] * 0.1 * (at - (len(parcel.codes) - 1) / 2)
            place = (outline.centre + beside + (travel, 0)) @ axes * scale + view.centre
            angle = outline.angle + math.radians(rig.turn) + rng.normal(0, 0.02)
            box = TurnedBox(*place + rng.normal(0, 4, 2), 0.076 * scale, 0.13 * scale, angle)
            shown = box.shared_area(view) / box.area
            if shown > 0.85:
                yield parcel, Label(box, 0.9, printed, None, 0.999, carrier=printed.carriers[0])
            elif shown > 0.2:
                yield (
                    parcel,
                    Label(_cut(box, view) if rig.clipped else box, 0.7, None, Fault.CUT_OFF),
                )


def _cut(box, view):
    shared = cv2.intersectConvexConvex(*(np.float32(own.corners) for own in (box, view)))[1]
    (x, y), (width, height), degrees = cv2.minAreaRect(shared)
    return TurnedBox(x, y, width, height, math.radians(degrees))


def sort_belt(folder, plan=None, rig=None, edges=None, **settings):
    """The score, the belt, and the numbers of the parcels whose code was read in some frame."""
    plan, rig = plan or BeltPlan(), rig or Rig()
    belt, rng = Belt(plan, fonts=None), np.random.default_rng(plan.seed)
    (folder / "routes.csv").write_text(belt.routing_table(), encoding="utf-8")
    write_plane(folder / "belt.yaml", belt.plane)
    plane = str(folder / "belt.yaml") if rig.plane else ""
    routes = str(folder / "routes.csv")
    sorter = Sorter(
        WaybillSettings(routes=routes, belt_plane=plane, decision_line=rig.line, **settings)
    )
    truth, read = {}, set()

    def frames():
        for stamp in np.arange(0.01, belt.duration + 1, 1 / rig.rate):
            if rng.random() >= rig.dropped and not rig.dark[0] < stamp < rig.dark[1]:
                taken = stamp + rng.normal(0, 0.001)
                seen = [s for s in labels_on(belt, taken, rig, rng) if rng.random() >= rig.missed]
                truth.update({found: parcel for parcel, found in seen})
                read.update(parcel.number for parcel, found in seen if found.code)
                yield frame(stamp, belt.calibration), WaybillResult(tuple(s[1] for s in seen))

    if edges is None:
        edges = belt.trigger_edges() if rig.trigger else ()
    owners, decisions = {}, []
    for result, step in run_belt(belt, sorter, frames(), edges, rig.speed):
        for found, parcel in zip(result.labels if result else (), step.of_labels):
            if found.code or parcel.id not in owners:
                owners[parcel.id] = truth[found]
        decisions += step.decisions
    assert len({decision.id for decision in decisions}) == len(decisions)
    return Score.of(belt, decisions, rig.line, owners), belt, read
