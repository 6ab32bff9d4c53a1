"""Every check, over evidence from either source."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from depot_core.bags.storage import BagError
from depot_core.doctor import clocks, nodes, pictures, traffic
from depot_core.doctor.cameras import Camera, Setup, camera_on, camera_topics
from depot_core.doctor.findings import CHECKS, Finding, error, warning
from depot_core.doctor.floor import check_floor
from depot_core.doctor.frames import check_frames
from depot_core.evidence.digest import Evidence
from depot_core.inference import Model


class Examination(NamedTuple):
    """What was looked at, and what is wrong with it."""

    cameras: list[Camera]
    findings: list[Finding]
    """In the order of CHECKS, in which a cause comes before its effects."""


def examine(evidence: Evidence, setup: Setup, model: Model) -> Examination:
    """`model` is the detector's, as it loads on this machine."""
    cameras, offered = [], camera_topics(evidence, setup.calibration, setup.reads_depth)
    topics = {name: depth for name, depth in offered.items() if setup.reads_depth or not depth}
    findings = [
        warning("bag", problem, "only what could be read was checked; record it again if needed")
        for problem in evidence.problems
    ]
    for name, is_depth in topics.items():
        try:
            cameras.append(camera_on(evidence, name, is_depth, setup))
        except BagError as cause:
            problem, _, remedy = str(cause).rpartition("; ")
            findings.append(error("camera", problem, remedy))
    findings += traffic.check_silence(evidence, bool(offered))
    if offered and not topics:
        problem = f"{evidence.path} has depth, but no colour or monochrome camera"
        findings.append(error("camera", problem, "start or record it, or leave out --kind"))
    findings += traffic.check_qos(evidence)
    for camera in cameras:
        findings += _check_camera(evidence, camera, setup)
    findings += clocks.check_node_clocks(evidence)
    findings += nodes.check_nodes(evidence, setup.detector.provider)
    # A running node shows its provider itself, and may be on another machine.
    if not evidence.reports:
        findings += nodes.check_this_machine(model, setup.detector.provider)
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: CHECKS.index(finding.check))
    return Examination(cameras, ordered)


def _check_camera(evidence: Evidence, camera: Camera, setup: Setup) -> Iterator[Finding]:
    yield from traffic.check_steadiness(evidence, camera, setup)
    yield from clocks.check_clocks(evidence, camera, setup)
    if not camera.is_depth:
        yield from pictures.check_colour(evidence, camera, setup)
        return
    views = yield from pictures.check_depth(evidence, camera, setup)
    yield from check_frames(camera, setup, evidence.scope.namespace, views)
    yield from check_floor(camera, setup, views)
