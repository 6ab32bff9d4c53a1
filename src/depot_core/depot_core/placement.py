"""Where a camera was when it took a frame, as far as TF knows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

from depot_core.arrays import Array
from depot_core.cloud import OPTICAL_TO_X_FORWARD
from depot_core.messages import stamp_seconds
from depot_core.node_settings import NodeSettings
from depot_core.transforms import ExtrapolationError, TransformError, TransformTree

# No camera of ours looks at the ceiling, so a z axis this near to up belongs to a body frame.
_BODY_FRAME_COSINE = math.cos(math.radians(40))


@dataclass(frozen=True)
class Placement:
    """The transforms that carry a result out of the optical frame."""

    header: Any
    """Of the image or cloud."""
    optical_to_source: Array
    """4x4, into the header's frame."""
    anchor: str
    """The frame that TF frames and markers hang from: the fixed one, or else the header's."""
    optical_to_anchor: Array
    up: Array | None
    """In the optical frame."""
    not_fixed_because: str
    """Empty when the anchor is the fixed frame."""
    warnings: tuple[str, ...]


Place = Callable[[Any, "Array | None"], Placement]
"""From a header, and the axes of its frame if they are known."""


@dataclass(frozen=True)
class Situation:
    """What a detector that follows objects needs to know besides the frame."""

    placement: Placement
    transforms: TransformTree
    settings: NodeSettings
    now: float
    """Seconds on the clock that stamps the frames."""


def place(
    header: Any,
    known_axes: Array | None,
    transforms: TransformTree,
    settings: NodeSettings,
    wait_for: Callable[[str, str, float | None, float], Array] | None = None,
) -> Placement:
    """`known_axes` turns optical axes into the header's, or is None if it should be optical.

    A live node passes `wait_for`: a look-up that also takes a time to wait.
    """
    source, warnings = header.frame_id, []
    # To tf2 a stamp of zero means the latest.
    wanted = settings.fixed_frame, source, stamp_seconds(header.stamp) or None
    to_fixed, not_fixed_because = None, ""
    try:
        to_fixed = (
            wait_for(*wanted, settings.tf_timeout) if wait_for else transforms.lookup(*wanted)
        )
    except TransformError as error:
        not_fixed_because = str(error) if settings.fixed_frame else "fixed_frame is not set"
        # A camera on a bench has no fixed frame, and that alone is no fault.
        if isinstance(error, ExtrapolationError):
            warnings.append(f"frames hang from the camera, for lack of a transform: {error}")
    up = _up_from_base(transforms, source, settings) if to_fixed is None else to_fixed[2, :3]

    optical_to_source = np.eye(4)
    if known_axes is not None:
        optical_to_source[:3, :3] = known_axes
    elif up is not None and up[2] > _BODY_FRAME_COSINE:
        optical_to_source[:3, :3] = OPTICAL_TO_X_FORWARD
        warnings.append(
            f"'{source}' is a body frame (its z is up), not an optical frame; "
            "taking the camera to look along its x"
        )
    elif up is None and source.endswith("_link") and "optical" not in source:
        warnings.append(f"'{source}' is named like a body frame; poses take it as optical")
    if not source:
        warnings.append("the frames have no frame_id, so no TF frames are published")

    return Placement(
        header=header,
        optical_to_source=optical_to_source,
        anchor=source if to_fixed is None else settings.fixed_frame,
        optical_to_anchor=optical_to_source if to_fixed is None else to_fixed @ optical_to_source,
        up=None if up is None else up @ optical_to_source[:3, :3],
        not_fixed_because=not_fixed_because,
        warnings=tuple(warnings),
    )


def _up_from_base(transforms: TransformTree, source: str, settings: NodeSettings) -> Array | None:
    try:
        return transforms.lookup(settings.base_frame, source, None)[2, :3]
    except TransformError:
        return None
