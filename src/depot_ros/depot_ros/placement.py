"""Where a camera was when it took a frame, as far as TF knows."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from std_msgs.msg import Header

from depot_core.arrays import Array
from depot_core.cloud import OPTICAL_TO_X_FORWARD
from depot_core.messages import stamp_seconds
from depot_core.node_settings import NodeSettings
from depot_core.transforms import ExtrapolationError, TransformError
from depot_ros.transform_listener import TransformListener

# No camera of ours looks at the ceiling, so a z axis this near to up belongs to a body frame.
_BODY_FRAME_COSINE = math.cos(math.radians(40))


@dataclass(frozen=True)
class Placement:
    """The transforms that carry a result out of the optical frame."""

    header: Header
    """Of the image or cloud."""
    optical_to_source: Array
    """4x4, into the header's frame."""
    anchor: Header
    """The same stamp, in the frame that TF frames and markers hang from."""
    optical_to_anchor: Array
    up: Array | None
    """In the optical frame."""
    warnings: tuple[str, ...]


def place(
    header: Header, known_axes: Array | None, listener: TransformListener, settings: NodeSettings
) -> Placement:
    """`known_axes` turns optical axes into the header's, or is None if it should be optical."""
    source, warnings = header.frame_id, []
    # To tf2 a stamp of zero means the latest.
    stamp = stamp_seconds(header.stamp) or None
    to_fixed = None
    try:
        to_fixed = listener.wait_for(settings.fixed_frame, source, stamp, settings.tf_timeout)
    except ExtrapolationError as error:
        warnings.append(f"frames hang from the camera, for lack of a transform: {error}")
    except TransformError:
        pass  # A camera on a bench has no fixed frame, and that is no fault.
    up = _up_from_base(listener, source, settings) if to_fixed is None else to_fixed[2, :3]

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

    anchor = Header(stamp=header.stamp, frame_id=settings.fixed_frame)
    return Placement(
        header=header,
        optical_to_source=optical_to_source,
        anchor=header if to_fixed is None else anchor,
        optical_to_anchor=optical_to_source if to_fixed is None else to_fixed @ optical_to_source,
        up=None if up is None else up @ optical_to_source[:3, :3],
        warnings=tuple(warnings),
    )


def _up_from_base(listener: TransformListener, source: str, settings: NodeSettings) -> Array | None:
    try:
        return listener.lookup(settings.base_frame, source, None)[2, :3]
    except TransformError:
        return None
