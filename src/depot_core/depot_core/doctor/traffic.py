"""Whether frames come at all, and come steadily: silence, drop-outs and quality of service."""

from __future__ import annotations

from typing import Iterator

import numpy as np

from depot_core.bags import types
from depot_core.doctor.cameras import Camera, Setup
from depot_core.doctor.findings import Finding, error, warning
from depot_core.evidence.digest import FRAME_TYPES, Evidence

_MOST_LOST = 0.15
_FRAMES_TO_JUDGE_LOSS = 20


def check_silence(evidence: Evidence, has_camera: bool) -> Iterator[Finding]:
    scope, advertised = evidence.scope, evidence.advertised
    offered = sorted(name for name, topic in advertised.items() if topic.type_name in FRAME_TYPES)
    wanted = [name for name in offered if scope.wants(advertised[name], advertised)]
    for name, cause in evidence.unreadable.items():
        report = warning if any(evidence.records([name])) else error
        yield report("camera", f"{name}: {cause}", "check the publisher, and the recorder's disk")
    for name in wanted:
        if not evidence.counts[name]:
            yield (warning if has_camera else error)(
                "camera",
                f"no frames came on {name}, though it has a publisher",
                "check the camera's cable and its driver's log; large frames may also need the "
                "shipped DDS profile at both ends",
            )
    if has_camera or wanted:
        return
    where = f" on {scope.topic}" if scope.topic else ""
    where += f" in {scope.namespace}" if scope.namespace else ""
    if offered:
        remedy = f"choose with --namespace or --topic among {', '.join(offered)}"
    else:
        remedy = "start or record the camera's driver, with the same ROS_DOMAIN_ID and middleware"
    yield error("camera", f"no frames: {evidence.path} has no image or cloud{where}", remedy)


def check_qos(evidence: Evidence) -> Iterator[Finding]:
    for node, name, asked in evidence.subscribers:
        offers = evidence.advertised[name].offered_qos
        if asked.reliable and not all(offer.reliable for offer in offers):
            yield error(
                "qos",
                f"{node} asks for reliable delivery of {name}, and hears nothing from its "
                "best-effort publisher",
                "make the publisher reliable, or the subscriber best-effort",
            )
        elif asked.latched and not _is_static_tf(name) and not all(o.latched for o in offers):
            yield error(
                "qos",
                f"{node} asks for transient-local {name}, and hears nothing from its volatile "
                "publisher",
                "make the publisher transient-local, or the subscriber volatile",
            )
    for name, topic in evidence.advertised.items():
        if topic.type_name != types.TF_MESSAGE or not evidence.scope.wants(topic, ()):
            continue
        if not all(offer.reliable for offer in topic.offered_qos):
            problem = f"{name} has a best-effort publisher, which TF listeners cannot hear"
            yield error("qos", problem, "make it reliable")
        if _is_static_tf(name) and not all(offer.latched for offer in topic.offered_qos):
            problem = f"{name} has a volatile publisher, which TF listeners cannot hear"
            yield error("qos", problem, "make it transient-local")


def check_steadiness(evidence: Evidence, camera: Camera, setup: Setup) -> Iterator[Finding]:
    timeline, timeout = camera.timeline, setup.node.camera_timeout
    if timeline.last_arrival is None:
        return
    period = timeline.period or 0.0
    patience = max(timeout, 2 * period) + (evidence.clock_step or 0.0)
    remedy = "check the camera's cable, power and driver, and the computer's load"
    if (silence := evidence.now - timeline.last_arrival) > patience:
        yield error(
            "camera", f"{camera.name} stopped: no frames in the last {silence:.1f} s", remedy
        )
    if timeline.longest_silence > patience:
        problem = f"{camera.name} drops out: no frames for {timeline.longest_silence:.1f} s"
        yield warning("camera", problem, remedy)
    if period > timeout:
        yield warning(
            "camera",
            f"{camera.name} has a frame every {period:.1f} s, so a node takes it for silent",
            f"raise the camera's rate, or camera_timeout from {timeout:g}",
        )
    offers, steps = evidence.advertised[camera.name].offered_qos, np.diff(timeline.stamps)
    if period > 0 and len(steps) >= _FRAMES_TO_JUDGE_LOSS and not all(o.reliable for o in offers):
        sent = np.rint(steps[steps < patience] / period).clip(1)
        if (lost := 1 - len(sent) / sent.sum()) > _MOST_LOST:
            yield warning(
                "qos",
                f"{camera.name} is best-effort, and {lost:.0%} of its frames are lost",
                "make it reliable, or give its driver the shipped DDS profile",
            )


def _is_static_tf(name: str) -> bool:
    return name.endswith("/tf_static")
