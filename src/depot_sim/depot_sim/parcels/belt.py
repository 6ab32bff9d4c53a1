"""A conveyor under a camera, with a photo-eye, stops, and the truth about each parcel."""

from __future__ import annotations

import csv
import functools
import io
import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.frame import ImageFrame
from depot_core.pinhole import Pinhole
from depot_core.transforms import rigid_transform
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.chance import one_of, smooth_field
from depot_sim.parcels.codes import random_code, shipped_carriers
from depot_sim.parcels.fonts import Fonts
from depot_sim.parcels.label import LabelTruth, print_label
from depot_sim.parcels.parcel import Parcel, as_stuck, lay, make_parcel
from depot_sim.parcels.surfaces import belt_surface
from depot_sim.world import Random, Span
from waybill_sorter.carrier import Carrier, Layout
from waybill_sorter.grammar import SortCode
from waybill_sorter.sorting.plane import BeltPlane
from waybill_sorter.sorting.table import key_of

CAMERA_HEIGHT = 1.2
_RAMP_SECONDS = 0.5
_JOG_SPEED = 0.4
_TIME_STEP = 0.001
_CHUTES = 24
_LARGEST_LABEL = (100.0, 180.0)
_NOISE_MARGIN = 64


class Stop(NamedTuple):
    """The belt brakes at `start`, stands for `seconds`, and may run `back` metres midway."""

    start: float
    seconds: float
    back: float = 0.0


@dataclass(frozen=True)
class BeltPlan:
    """What to simulate. Time starts at 0, with the view empty. Lengths are metres."""

    count: int = 20
    seed: int = 0
    speed: float = 1.5
    stops: tuple[Stop, ...] = ()
    size: tuple[int, int] = (2012, 1518)
    px_per_mm: float = 3.0
    """On the belt. What is higher looks larger."""
    unlabelled: float = 0.0
    """The share of parcels with no label."""
    relabelled: float = 0.0
    """The share with two labels that differ."""
    repeated: float = 0.2
    """The share with the same code as the parcel before."""
    gap: Span = (0.06, 0.16)
    height: Span = (0.01, 0.2)
    exposure: float = 0.0006
    """Seconds. It sets the motion blur."""


class _Sticker(NamedTuple):
    carrier: Carrier
    code: SortCode
    layout: Layout | None


class BeltParcel(NamedTuple):
    """The truth. `chute` is what `Belt.routing_table` gives it, or None for a reject."""

    number: int
    codes: tuple[SortCode, ...]
    chute: str | None
    outline: TurnedBox
    """At time 0, in metres from the point under the camera, to the picture's right and bottom."""
    height: float


class Belt:
    """The belt runs to the right, and the eye is at the view's left edge."""

    def __init__(self, plan: BeltPlan, fonts: Fonts) -> None:
        self.plan, self._fonts = plan, fonts
        width, height = plan.size
        focal_length = plan.px_per_mm * 1000 * CAMERA_HEIGHT
        centre = (width - 1) / 2, (height - 1) / 2
        self.calibration = Calibration(Pinhole(width, height, focal_length, focal_length, *centre))
        self.plane = BeltPlane(rigid_transform(np.diag([1.0, -1, -1]), (0, 0, CAMERA_HEIGHT)))
        self.view_length = (width - 1) / plan.px_per_mm / 1000
        self.parcels: list[BeltParcel] = []
        self._stickers: list[list[_Sticker]] = []
        self._chutes: dict[tuple[str, ...], tuple[SortCode, str]] = {}
        rng = np.random.default_rng([plan.seed, 0])
        for _ in range(plan.count):
            self._add_parcel(rng)
        bounds = np.array([parcel.outline.bounds for parcel in self.parcels]).reshape(-1, 4)
        self._backs, self._fronts = bounds[:, 0], bounds[:, 2]
        self._times, self._speeds, self._travels = _run(
            plan, 1.6 * self.view_length - self._backs.min(initial=0)
        )
        self.duration = float(self._times[-1])
        """Seconds until the last parcel is well past the view."""
        self._cut_out = functools.lru_cache(maxsize=16)(self._draw)

    def speed(self, stamp: float) -> float:
        return float(np.interp(stamp, self._times, self._speeds))

    def travel(self, stamp: float) -> float:
        """Metres since time 0."""
        beyond = max(stamp - self.duration, 0) * self.plan.speed
        return float(np.interp(stamp, self._times, self._travels) + beyond)

    def time_at(self, travel: float) -> float:
        """When it has first run that far."""
        farthest = self._farthest
        beyond = max(travel - farthest[-1], 0) / self.plan.speed
        return float(min(np.searchsorted(farthest, travel) * _TIME_STEP, self.duration) + beyond)

    def nearest(self, x: float, stamp: float) -> BeltParcel:
        """The parcel at, or closest to, that many metres past the point under the camera."""
        start = x - self.travel(stamp)
        return self.parcels[int(np.maximum(self._backs - start, start - self._fronts).argmin())]

    def trigger_edges(self) -> list[tuple[float, bool]]:
        """Each change of the eye, in order: its time, and whether the beam is then blocked."""
        at_eye = self.view_length / 2 + self._travels
        blocked = np.searchsorted(-self._fronts, at_eye) > np.searchsorted(-self._backs, at_eye)
        changes = np.flatnonzero(blocked[1:] != blocked[:-1]) + 1
        return [(float(self._times[at]), bool(blocked[at])) for at in changes]

    def routing_table(self) -> str:
        """CSV that sends each parcel to its `chute`. Any misreading leads to a wrong chute."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["chute", "carrier", "segment1", "segment2", "segment3", "segment4"])
        for code, chute in self._chutes.values():
            writer.writerow([chute, code.carriers[0] * _needs_carrier(code), *code.segments])
        writer.writerow(["others", "", "*"])
        return text.getvalue()

    def labels(self, stamp: float) -> list[tuple[BeltParcel, LabelTruth]]:
        """Those of the parcels in the picture, in its pixels. Some may be out of it, or hidden."""
        return [
            (parcel, label.mapped(np.array([[1, 0, left], [0, 1, top]])))
            for parcel, cut_out, left, top in self._in_view(stamp)
            for label in cut_out.labels
        ]

    def frame(self, stamp: float) -> ImageFrame:
        """Monochrome, with the calibration, that stamp and the frame id `camera`."""
        width, height = self.plan.size
        surface, light, noise = self._fixed_layers
        pixels_run = round(self.travel(stamp) * self.plan.px_per_mm * 1000)
        image = np.roll(surface, pixels_run, 1)
        for _, cut_out, left, top in self._in_view(stamp):
            rows, columns = cut_out.mask.shape
            x0, y0, x1, y1 = np.clip(
                (left, top, left + columns, top + rows), 0, (width, height) * 2
            )
            window = np.s_[y0 - top : y1 - top, x0 - left : x1 - left]
            np.copyto(
                image[y0:y1, x0:x1], cut_out.picture[window], where=cut_out.mask[window] > 127
            )
        streak = abs(self.speed(stamp)) * self.plan.exposure * self.plan.px_per_mm * 1000
        reach = math.ceil(streak / 2)
        smear = np.clip(max(streak, 1) / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1)), 0, 1)
        lens = cv2.getGaussianKernel(5, 0.7).ravel()
        image = cv2.sepFilter2D(image, -1, np.convolve(lens, smear / smear.sum()), lens)
        x, y = np.random.default_rng(abs(round(stamp * 1000))).integers(_NOISE_MARGIN, size=2)
        image = cv2.multiply(image, light, scale=1 / 200)
        image = cv2.addWeighted(image, 1, noise[y : y + height, x : x + width], 1, -128)
        return ImageFrame(image, self.calibration, stamp, self.plane.camera_frame)

    @functools.cached_property
    def _farthest(self) -> Array:
        return np.maximum.accumulate(self._travels)

    @functools.cached_property
    def _fixed_layers(self) -> tuple[Array, Array, Array]:
        """The belt, the light on it (200 is even), and sensor noise around 128."""
        rng, (width, height) = np.random.default_rng([self.plan.seed, 1]), self.plan.size
        light = 200 * (1 + 0.1 * smooth_field(rng, width, height, width / 2))
        noise = rng.normal(128.5, 2.5, (height + _NOISE_MARGIN, width + _NOISE_MARGIN))
        surface = belt_surface(rng, width, height)
        return surface, light.clip(0, 255).astype(np.uint8), noise.astype(np.uint8)

    def _add_parcel(self, rng: Random) -> None:
        plan, kind = self.plan, rng.random()
        count = 0 if kind < plan.unlabelled else 2 if kind > 1 - plan.relabelled else 1
        stickers = [_random_sticker(rng) for _ in range(count)]
        if count == 1 and self._stickers and self._stickers[-1] and rng.random() < plan.repeated:
            stickers = self._stickers[-1][:1]
        for sticker in stickers:
            chute = str(rng.integers(_CHUTES) + 1)
            self._chutes.setdefault(key_of(sticker.code.segments), (sticker.code, chute))
        sizes = np.array([_size_of(sticker) for sticker in stickers] or [_LARGEST_LABEL]) / 1000
        width, length = rng.uniform(0.02, 0.09, 2) + np.array(
            [sizes[:, 0].sum(), sizes[:, 1].max()]
        )
        outline = TurnedBox(0, 0, width + 0.02 * (count == 2), length, rng.uniform(0, math.tau))
        height = rng.uniform(*plan.height)
        # The labels stay within the picture's top and bottom, as on a belt no wider than the view.
        labelled = outline.resized(sizes[:, 0].sum() + 0.02 * (count == 2), sizes[:, 1].max())
        half_view = plan.size[1] / self._pixels_per_metre(height) / 2
        y = rng.uniform(-1, 1) * max(half_view - labelled.bounds[3] - 0.01, 0)
        ahead = self.parcels[-1].outline.bounds[0] if self.parcels else -self.view_length / 2 - 0.1
        x = ahead - rng.uniform(*plan.gap) - outline.bounds[2]
        outline = TurnedBox(x, y, outline.width, outline.height, outline.angle)
        codes = tuple(sticker.code for sticker in stickers)
        routed = self._chutes[key_of(codes[0].segments)][1] if count == 1 else None
        self.parcels.append(BeltParcel(len(self.parcels), codes, routed, outline, height))
        self._stickers.append(stickers)

    def _pixels_per_metre(self, height: float) -> float:
        return self.calibration.camera.fx / (CAMERA_HEIGHT - height)

    def _in_view(self, stamp: float) -> list[tuple[BeltParcel, Parcel, int, int]]:
        """The lowest first, each with its picture and where that one's top left corner goes."""
        travel, half, camera = self.travel(stamp), self.view_length / 2, self.calibration.camera
        near = np.flatnonzero((self._fronts + travel > -half) & (self._backs + travel < half))
        placed = []
        for parcel in sorted((self.parcels[at] for at in near), key=lambda parcel: parcel.height):
            cut_out = self._cut_out(parcel.number)
            middle = (parcel.outline.x + travel, parcel.outline.y, CAMERA_HEIGHT - parcel.height)
            left, top = camera.project(np.array(middle)) - TurnedBox.around(cut_out.mask).centre
            if -cut_out.mask.shape[1] < round(left) < camera.width:
                placed.append((parcel, cut_out, round(left), round(top)))
        return placed

    def _draw(self, number: int) -> Parcel:
        """As the camera sees it: turned, and larger for its height."""
        parcel, stickers = self.parcels[number], self._stickers[number]
        rng = np.random.default_rng([self.plan.seed, 2, number])
        scale = self._pixels_per_metre(parcel.height)
        size = round(parcel.outline.width * scale), round(parcel.outline.height * scale)
        bare = make_parcel(rng, self._fonts, scale / 1000, [], widest_margin=40)
        picture, mask = (cv2.resize(layer, size) for layer in (bare.picture, bare.mask))
        labels: list[LabelTruth] = []
        widths = [_size_of(sticker)[0] * scale / 1000 + 0.01 * scale for sticker in stickers]
        for at, sticker in enumerate(stickers):
            printed = print_label(rng, self._fonts, scale / 1000, *sticker)
            stuck = as_stuck(rng, printed, one_of(rng, (0.08, 0.5)), 0.015)
            x = (size[0] - sum(widths) + widths[at]) / 2 + sum(widths[:at])
            labels += lay(picture, stuck, x, size[1] / 2, rng.normal(0, 0.03))
        angle = parcel.outline.angle
        columns, rows = np.ceil(2 * TurnedBox(0, 0, *size, angle).bounds[2:]).astype(int)
        to_view = TurnedBox((columns - 1) / 2, (rows - 1) / 2, *size, angle).from_patch(*size)
        picture, mask = (cv2.warpAffine(own, to_view, (columns, rows)) for own in (picture, mask))
        return Parcel(picture, mask, tuple(label.mapped(to_view) for label in labels))


def _random_sticker(rng: Random) -> _Sticker:
    carrier = one_of(rng, shipped_carriers())
    layout = one_of(rng, carrier.layouts) if carrier.layouts else None
    return _Sticker(carrier, random_code(rng, carrier), layout)


def _size_of(sticker: _Sticker) -> tuple[float, float]:
    return sticker.layout.size if sticker.layout else _LARGEST_LABEL


def _needs_carrier(code: SortCode) -> bool:
    """A table takes so short a number for one that has lost a zero, unless it names the carrier."""
    return len(code.segments[0]) < 3


def _run(plan: BeltPlan, length: float) -> tuple[Array, Array, Array]:
    """Times, speeds and distances, until the belt has run `length`."""
    knots = [(0.0, plan.speed)]
    for stop in sorted(plan.stops):
        start = max(stop.start, knots[-1][0])
        phases = [(0, plan.speed), (_RAMP_SECONDS, 0), (stop.seconds / 2, 0)]
        if stop.back:
            ramp = min(_RAMP_SECONDS, stop.back / _JOG_SPEED)
            phases += [(ramp, -_JOG_SPEED), (stop.back / _JOG_SPEED - ramp, -_JOG_SPEED), (ramp, 0)]
        for seconds, speed in (*phases, (stop.seconds / 2, 0), (_RAMP_SECONDS, plan.speed)):
            start += seconds
            knots.append((start, speed))
    longest = knots[-1][0] + (length + sum(stop.back for stop in plan.stops)) / plan.speed
    times = np.arange(0, longest + 1, _TIME_STEP)
    speeds = np.interp(times, *np.array(knots).T)
    travels = (np.cumsum(speeds) - speeds[0]) * _TIME_STEP
    end = np.flatnonzero(travels < length)[-1] + 2
    return times[:end], speeds[:end], travels[:end]
