"""Frames, the same whether they came from a topic, a file or a bag."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.pinhole import Pinhole


@dataclass(frozen=True)
class DepthFrame:
    """Depth on the grid of an ideal camera.

    Clouds and distorted images are put on such a grid without interpolation: each cell holds one
    original point, and `rays` says exactly where that point lay.
    """

    depth: Array
    """float32 (height, width): z in metres, and 0 for no return. Always finite."""
    camera: Pinhole
    rays: Array | None = None
    """float32 (height, width, 2): each cell's true x/z and y/z. None if they are the camera's."""
    source_pixels: Array | None = None
    """float32 (height, width, 2): each cell's column and row in the source. None if its own."""
    optical_to_source: Array | None = None
    """3x3 rotation from the optical frame to `frame_id`. None if that frame is optical."""
    up: Array | None = None
    """The unit vector against gravity in the optical frame, when it is known."""
    stamp: float | None = None
    """Seconds."""
    frame_id: str = ""


@dataclass(frozen=True)
class ImageFrame:
    """A picture from a colour or monochrome camera, as it was taken."""

    pixels: Array
    """uint8: (height, width) if monochrome, or (height, width, 3) as blue, green, red."""
    calibration: Calibration | None = None
    stamp: float | None = None
    """Seconds."""
    frame_id: str = ""
