"""What a kind of detector takes from a bag."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Callable

from depot_core.bags import types
from depot_core.calibration import Calibration
from depot_core.errors import FrameError
from depot_core.messages import depth_pixels
from depot_core.placed_depth import placed_depth
from depot_core.placement import Place, Placement

# A ToF camera sends these in the same encodings as its depth. The last is our own node's.
_NOT_DEPTH = re.compile(
    r"(^|[/_])(amplitude|intensity|confidence|noise|ir|infra\w*|reflectivity|gr[ae]y)($|[/_])"
    r"|/load_points$"
)


@dataclass(frozen=True)
class BagInput:
    """How to pick out the topics that hold a detector's frames, and to decode their messages."""

    name: str
    """Of the node's topic for images."""
    type_names: tuple[str, ...]
    fits: Callable[[str, Any], bool]
    """Whether a topic with that name and message holds frames."""
    decode: Callable[[Any, Callable[[], Calibration], Any, Place], tuple[Any, Placement]]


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


DEPTH = BagInput(
    "depth", (types.IMAGE, types.COMPRESSED_IMAGE, types.POINT_CLOUD), _holds_depth, placed_depth
)
