"""What is in the frames: whether they decode, their calibration, their unit and their geometry."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Generator, Iterator, Sequence, Tuple, TypeVar

import numpy as np

from depot_core.arrays import Array
from depot_core.bend import describe_bend, is_bent
from depot_core.colour import colour_pixels
from depot_core.depth_units import metres_per_unit
from depot_core.doctor.cameras import Camera, Setup
from depot_core.doctor.findings import Finding, error, warning
from depot_core.errors import CalibrationError, FrameError, NoCalibrationError
from depot_core.evidence.digest import Evidence
from depot_core.frame import DepthFrame
from depot_core.messages import cloud_coordinates, depth_pixels
from depot_core.placed_depth import placed_depth
from depot_core.placement import Placement, place
from depot_core.settings import DepthSettings

View = Tuple[DepthFrame, Placement]
_Decoded = TypeVar("_Decoded")

# A camera on a truck sees something further than the first, and something nearer than the second.
_NEAR, _FAR = 0.2, 15.0
_USUAL_DEPTH = 2.5
_UNITS = {"metres": 1.0, "centimetres": 0.01, "millimetres": 0.001, "tenths of a millimetre": 1e-4}


def check_colour(evidence: Evidence, camera: Camera, setup: Setup) -> Iterator[Finding]:
    pictures = yield from _decoded(camera, colour_pixels)
    if pictures and all(np.ptp(picture, axis=(0, 1)).max() < 8 for picture in pictures):
        problem = f"the pictures on {camera.name} are blank"
        yield warning("camera", problem, "check the lens cap, the light and the exposure")
    given = None if setup.reads_depth else setup.calibration
    if pictures and (given or camera.topics.camera_info):
        try:
            (given or evidence.calibration(camera.topics)).camera_for(*pictures[0].shape[1::-1])
        except NoCalibrationError:
            pass  # Most drivers send such a CameraInfo until they are given a real one.
        except CalibrationError as cause:
            remedy = "calibrate the camera if you need positions; reading does without"
            yield warning("calibration", f"{camera.name}: {cause}", remedy)


def check_depth(
    evidence: Evidence, camera: Camera, setup: Setup
) -> Generator[Finding, None, list[View]]:
    """Returns the frames, if they are sound enough to judge TF by."""
    settings = setup.detector
    assert isinstance(settings, DepthSettings)

    def view(message: Any) -> View:
        return placed_depth(
            message,
            lambda: setup.calibration or evidence.calibration(camera.topics),
            settings,
            lambda header, axes: place(header, axes, camera.transforms.tree, setup.node),
        )

    unit_faults = list(_check_unit(camera, settings.depth_unit))
    yield from unit_faults
    try:
        views = yield from _decoded(camera, view)
    except CalibrationError as cause:
        remedy = "give the driver a calibration for this image size, and publish or record it"
        yield error("calibration", f"{camera.name}: {cause}", remedy)
        return []
    if any(fault.level == "error" for fault in unit_faults):
        return []
    is_cloud = hasattr(camera.samples[0], "point_step")
    as_range = settings.depth_is_range and not is_cloud
    if 2 * sum(is_bent(frame, as_range) for frame, _ in views) > len(views):
        problem, remedy = describe_bend(as_range)
        remedy = "make the cloud from z, or use the depth image" if is_cloud else remedy
        yield error("range", f"{camera.name}: {problem}", remedy)
        return []
    return views


def _decoded(
    camera: Camera, decode: Callable[[Any], _Decoded]
) -> Generator[Finding, None, list[_Decoded]]:
    decoded, causes = [], []
    for message in camera.samples:
        try:
            decoded.append(decode(message))
        except FrameError as cause:
            causes.append(cause)
    if causes:
        yield (warning if decoded else error)(
            "camera",
            f"{len(causes)} of {len(camera.samples)} sampled frames on {camera.name} cannot be "
            f"used: {causes[0]}",
            "fix the driver's output, or choose another topic",
        )
    return decoded


def _check_unit(camera: Camera, chosen_unit: float) -> Iterator[Finding]:
    pictures = list(_raw_values(camera.samples))
    if not pictures:
        return
    with np.errstate(invalid="ignore"):
        values = np.concatenate([raw[(raw > 0) & (raw < 65535)] for raw in pictures])
    if len(values) <= 0.001 * sum(raw.size for raw in pictures):
        problem = f"the frames on {camera.name} have no returns"
        yield error("camera", problem, "uncover the lens, and check the camera's illumination")
        return
    unit = metres_per_unit(values, chosen_unit)
    near, middle, far = np.percentile(values, (5, 50, 95))
    if far * unit < _NEAR or near * unit > _FAR:
        name = min(_UNITS, key=lambda name: abs(np.log(middle * _UNITS[name] / _USUAL_DEPTH)))
        is_rounded = name == "metres" and values.dtype.kind != "f"
        yield error(
            "units",
            f"{camera.name} reads {near * unit:.3g} to {far * unit:.3g} m at {unit:g} m a unit; "
            f"its values look like {name}",
            "publish 16UC1 in millimetres or 32FC1 in metres"
            + ("" if is_rounded else f", or set depth_unit to {_UNITS[name]:g}"),
        )
    elif values.dtype.kind == "f" and not chosen_unit and unit != 1:
        yield warning(
            "units",
            f"{camera.name} holds floats too large to be metres, so they are read as millimetres",
            "publish metres, as ROS expects, or set depth_unit to the true unit",
        )


def _raw_values(messages: Sequence[Any]) -> Iterator[Array]:
    """Before the unit is applied, which may leave nothing of them."""
    for message in messages:
        with contextlib.suppress(FrameError):
            if hasattr(message, "point_step"):
                yield np.abs(cloud_coordinates(message)).max(axis=0)
            elif (pixels := depth_pixels(message)).itemsize > 1:
                yield pixels[::4, ::4]
