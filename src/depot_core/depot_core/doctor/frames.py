"""Whether TF joins the camera to the robot, the forks and the fixed frame, and only once."""

from __future__ import annotations

import difflib
from pathlib import PurePosixPath
from typing import Iterator, Sequence

from depot_core.doctor.cameras import Camera, Setup
from depot_core.doctor.findings import Finding, error, warning
from depot_core.doctor.pictures import View
from depot_core.evidence.transform_log import TransformLog

_PUBLISH_THE_MOUNT = "publish the camera's mount, which `depot calibrate` measures"


def check_frames(
    camera: Camera, setup: Setup, namespace: str, views: Sequence[View]
) -> Iterator[Finding]:
    if not camera.frame_id:
        problem = f"the frames on {camera.name} have no frame_id"
        yield error("frames", problem, "set the driver's frame to the camera's optical frame")
        return
    yield from _check_topics(camera, namespace)
    yield from _check_claims(camera.transforms, (camera.frame_id, setup.fork_frame))
    yield from _check_connections(camera, setup)
    for problem in views[-1][1].warnings if views else ():
        if "body frame" in problem:
            remedy = "stamp the images with the optical frame: z forward, x right, y down"
            yield warning("frames", f"{camera.name}: {problem}", remedy)


def _check_topics(camera: Camera, namespace: str) -> Iterator[Finding]:
    topics = [PurePosixPath(name) for name in (camera.topics.tf, camera.topics.tf_static) if name]
    for topic in topics:
        own = PurePosixPath("/", namespace) if namespace else topics[0].parent
        if topic.parent != own:
            yield warning(
                "frames",
                f"transforms come on {topic}, but nodes in {own} read {own / topic.name}",
                f"remap {topic} to {own / topic.name} in whatever publishes it",
            )


def _check_claims(log: TransformLog, frames: Sequence[str]) -> Iterator[Finding]:
    """Only among the ancestors of the frames in use: a detector's own frames do change parent."""
    for frame in dict.fromkeys(name for start in frames for name in log.lineage(start)):
        parents = log.parents.get(frame, [])
        remedy = "stop one of its publishers; a calibration file replaces the URDF's joint"
        if frame in log.invalid:
            yield error("frames", log.invalid[frame], "fix its publisher")
        if len(parents) > 1:
            names = " and ".join(f"'{parent}'" for parent in parents)
            yield error("frames", f"'{frame}' has two parents or more: {names}", remedy)
        elif parents and frame in log.lineage(parents[0]):
            problem = f"the transforms form a loop through '{frame}'"
            yield error("frames", problem, "swap the parent and the child of the one that is wrong")
            return
        elif frame in log.restated or (frame in log.static_poses and frame in log.timelines):
            yield error("frames", f"'{frame}' is given two poses in '{parents[0]}'", remedy)


def _check_connections(camera: Camera, setup: Setup) -> Iterator[Finding]:
    log, own, fixed = camera.transforms, camera.frame_id, setup.node.fixed_frame
    has_camera = own in log.frames
    if log.frames and not has_camera:
        problem = f"the frame of {camera.name}, '{own}', is not in TF{_near_miss(own, log)}"
        yield error("frames", problem, f"set the driver's frame, or {_PUBLISH_THE_MOUNT}")
    if fixed and fixed not in log.frames:
        yield warning(
            "frames",
            f"TF has no '{fixed}' frame{_near_miss(fixed, log)}, so there is no dock pose",
            "publish or record odometry and tf_static, or set fixed_frame",
        )
    if setup.fork_frame and setup.fork_frame not in log.frames:
        yield error(
            "frames",
            f"TF has no fork frame '{setup.fork_frame}'{_near_miss(setup.fork_frame, log)}",
            "publish it from the robot's description, or set fork_frame",
        )
    for frame in (fixed, setup.fork_frame):
        if has_camera and frame in log.frames and log.links_between(own, frame) is None:
            yield error(
                "frames",
                f"no transforms connect '{own}' to '{frame}': the one hangs from "
                f"'{log.lineage(own)[-1]}' and the other from '{log.lineage(frame)[-1]}'",
                f"publish the missing transform; if it is the camera's, {_PUBLISH_THE_MOUNT}",
            )


def _near_miss(name: str, log: TransformLog) -> str:
    prefixed = [frame for frame in log.frames if frame.endswith(f"/{name}")]
    near = prefixed or difflib.get_close_matches(name, log.frames, n=1)
    return f" (it has '{near[0]}')" if near else ""
