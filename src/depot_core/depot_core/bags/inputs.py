"""What a kind of detector takes from a bag."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple, Pattern

from depot_core.bags import types
from depot_core.calibration import Calibration
from depot_core.colour import colour_pixels
from depot_core.errors import FrameError
from depot_core.image_input import placed_image
from depot_core.messages import depth_pixels
from depot_core.placed_depth import placed_depth
from depot_core.placement import Place, Placement


def naming(*words: str) -> Pattern[str]:
    """Finds any of these patterns as a whole word of a topic's name."""
    return re.compile(rf"(^|[/_])({'|'.join(words)})\d*($|[/_])", re.IGNORECASE)


# A ToF camera sends these beside its depth, and in the same encodings.
_EXTRAS = ("amplitude", "intensity", "confidence", "noise", "ir", r"infra\w*", "reflectivity")
# The last of each is our own nodes'.
_NOT_DEPTH = naming(*_EXTRAS, "gr[ae]y", "load_points")
_NOT_A_PICTURE = naming(*_EXTRAS, "depth", "distance", "disparity", "debug_image")


class Sensor(NamedTuple):
    """An optional topic that a node hears besides its camera."""

    name: str
    """The node's for it."""
    type_names: tuple[str, ...]
    usual_names: Pattern[str]
    """A type such as Bool says nothing, so only a topic with such a name is taken unasked."""
    option: str
    """That names it."""


@dataclass(frozen=True)
class BagInput:
    """How to pick out the topics that hold a detector's frames, and to decode their messages."""

    name: str
    """Of the node's topic for images."""
    type_names: tuple[str, ...]
    fits: Callable[[str, Any], bool]
    """Whether a topic with that name and message holds frames."""
    decode: Callable[[Any, Callable[[], Calibration], Any, Place], tuple[Any, Placement]]
    sensors: tuple[Sensor, ...] = ()


def _holds_depth(topic: str, message: Any) -> bool:
    if _NOT_DEPTH.search(topic):
        return False
    if message.__msgtype__ == types.POINT_CLOUD:
        return True
    try:
        pixels = depth_pixels(message)
    except FrameError:
        return False
    return pixels.ndim == 2 and pixels.itemsize > 1


def _holds_pictures(topic: str, message: Any) -> bool:
    if _NOT_A_PICTURE.search(topic):
        return False
    try:
        colour_pixels(message)
    except FrameError:
        return False
    return True


DEPTH = BagInput(
    "depth", (types.IMAGE, types.COMPRESSED_IMAGE, types.POINT_CLOUD), _holds_depth, placed_depth
)
PICTURES = BagInput("image", (types.IMAGE, types.COMPRESSED_IMAGE), _holds_pictures, placed_image)
