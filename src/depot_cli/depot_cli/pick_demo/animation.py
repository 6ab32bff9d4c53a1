"""A pick as a film: the site from above, beside the node's debug image, over its status."""

from __future__ import annotations

import io
from pathlib import Path

import cv2
import numpy as np
from depot_msgs.msg import PickStatus
from PIL import Image as Pillow
from sensor_msgs.msg import Image

from depot_cli.pick_demo.rig import PickRig
from depot_core.arrays import Array
from depot_core.drawing import GREY, WHITE, Colour
from depot_core.files import write_atomically, write_image
from depot_core.points import transformed
from depot_core.transforms import inverse
from depot_ros.messages import bgr_pixels
from depot_sim.world import Span, around
from pallet_perception.pick.status import State

_WIDTH, _HEIGHT, _CAPTION = 400, 300, 52
_PIXELS_A_METRE, _ORIGIN = 58, (315, 150)
_SECONDS_APART, _MILLISECONDS_SHOWN = 0.6, 120
_COLOURS = 160
_FLOOR, _WOOD, _TRUCK = (44, 38, 34), (90, 150, 200), (40, 190, 250)
_TARGET, _GO = (255, 160, 60), (110, 230, 110)


class Film:
    """Watches a rig. It plays five times as fast as the pick."""

    def __init__(self, rig: PickRig) -> None:
        self._rig = rig
        self._pictures = rig.node.listen(Image, "debug_image")
        self._frames: list[Array] = []
        self._trail: list[Array] = []
        self._still: Array | None = None
        self._taken_at = 0.0
        rig.on_step.append(self._watch)

    def save(self, picture: Path, animation: Path) -> None:
        """The picture is of the moment before the tines entered, or else of the end."""
        self._frames.append(self._frame())
        write_image(picture, self._frames[-1] if self._still is None else self._still)
        # One palette for all, so that what stays the same from frame to frame costs nothing.
        sample = Pillow.fromarray(np.vstack(self._frames[:: 1 + len(self._frames) // 6])[..., ::-1])
        palette = sample.quantize(_COLOURS, Pillow.Quantize.FASTOCTREE)
        first, *rest = (
            Pillow.fromarray(frame[..., ::-1]).quantize(palette=palette, dither=Pillow.Dither.NONE)
            for frame in self._frames
        )
        content = io.BytesIO()
        first.save(
            content, "GIF", save_all=True, append_images=rest, duration=_MILLISECONDS_SHOWN, loop=0
        )
        write_atomically(animation, content.getvalue())

    def _watch(self) -> None:
        del self._pictures[:-1]
        if self._pictures and self._rig.now - self._taken_at >= _SECONDS_APART:
            self._taken_at = self._rig.now
            self._frames.append(self._frame())
            if self._rig.status.state == PickStatus.APPROACHING:
                self._still = self._frames[-1]

    def _frame(self) -> Array:
        status = self._rig.status
        frame = np.full((_HEIGHT + _CAPTION, 2 * _WIDTH, 3), _FLOOR, np.uint8)
        frame[:_HEIGHT, :_WIDTH] = self._plan()
        if self._pictures:
            view = bgr_pixels(self._pictures[-1])
            frame[:_HEIGHT, _WIDTH:] = cv2.resize(
                view, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA
            )
        driver = "Nav2's control law" if self._rig.server.is_driving else "the pick client"
        headline = (
            f"{State(status.state).name.lower()}{', on odometry' if status.predicted else ''}   "
            f"forks at {1000 * status.fork_height:.0f} mm   driven by {driver}"
        )
        verdict = f"ok_to_enter {str(status.ok_to_enter).lower()}: {status.reason}"
        _write(frame, headline, _HEIGHT + 20, WHITE)
        _write(frame, verdict, _HEIGHT + 42, _GO if status.ok_to_enter else GREY)
        return frame

    def _plan(self) -> Array:
        truck, status = self._rig.truck, self._rig.status
        plan = np.full((_HEIGHT, _WIDTH, 3), _FLOOR, np.uint8)
        self._trail.append(truck.base[:2, 3])
        cv2.polylines(plan, [_pixels(np.array(self._trail).T)], False, GREY, 1, cv2.LINE_AA, 4)
        for pallet in self._rig.site.pallets:
            design = pallet.design
            _box(plan, pallet.pose, (0, design.side.width), around(0, design.front.width), _WOOD)
        _box(plan, truck.forks_pose, (-1.8, -0.03), around(0, 0.85), _TRUCK)
        for low, high in truck.design.forks.tines:
            colour = _GO if status.ok_to_enter else WHITE
            _box(plan, truck.forks_pose, (low[0], high[0]), (low[1], high[1]), colour)
        if status.target_id and (detection := self._rig.server.detection) is not None:
            dock = truck.base @ inverse(truck.odometry) @ detection[1]
            tail, head = _pixels(transformed(dock, np.array([(-0.5, 0, 0), (0, 0, 0)]).T)).tolist()
            cv2.arrowedLine(plan, tuple(tail), tuple(head), _TARGET, 2, cv2.LINE_AA, 4, 0.3)
        _write(plan, "simulated; the arrow is detected_dock_pose", 18, GREY)
        return plan


def _pixels(points: Array) -> Array:
    """In sixteenths of a pixel, of world points (2 or 3, count)."""
    return np.asarray(16 * (_ORIGIN + points[:2].T * (_PIXELS_A_METRE, -_PIXELS_A_METRE)), np.int32)


def _box(plan: Array, where: Array, x: Span, y: Span, colour: Colour) -> None:
    corners = np.array([(x[0], y[0], 0), (x[1], y[0], 0), (x[1], y[1], 0), (x[0], y[1], 0)], float)
    cv2.fillConvexPoly(plan, _pixels(transformed(where, corners.T)), colour, cv2.LINE_AA, 4)


def _write(picture: Array, text: str, row: int, colour: Colour) -> None:
    cv2.putText(picture, text, (10, row), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
