"""Whether stamps are the present time, on one clock for the camera and the odometry."""

from __future__ import annotations

from typing import Iterator

import numpy as np

from depot_core.doctor.cameras import Camera, Setup
from depot_core.doctor.findings import Finding, error, warning
from depot_core.evidence.digest import Evidence
from depot_core.evidence.timeline import Timeline

# Seconds. Nav2 refuses a pose that is older than _TOO_OLD.
_AHEAD, _OLD, _TOO_OLD = 0.05, 0.25, 1.0
_STEP_BACK, _LEAP, _OTHER_CLOCK = 0.005, 5.0, 2.0
_YEAR = 365 * 86400.0
_MOST_LATE = 0.2
_SYNCHRONIZE = "synchronize the clocks with chrony or PTP, or have the driver stamp with ROS time"


def check_clocks(evidence: Evidence, camera: Camera, setup: Setup) -> Iterator[Finding]:
    yield from _check_stamps(camera.name, camera.timeline)
    yield from _check_age(evidence, camera)
    if not camera.is_depth:
        return
    log, links = camera.transforms, set()
    for frame in (setup.node.fixed_frame, setup.fork_frame):
        links |= log.links_between(camera.frame_id, frame) or set()
    for link in sorted(links & log.timelines.keys()):
        name = f"the transform '{log.parents[link][0]}' -> '{link}'"
        yield from _check_stamps(name, log.timelines[link])
        yield from _check_link(name, log.timelines[link], camera, setup.node.tf_timeout)


def check_node_clocks(evidence: Evidence) -> Iterator[Finding]:
    for name, report in evidence.reports.items():
        if abs(report.age) <= _OTHER_CLOCK + (evidence.clock_step or 0.0):
            continue
        if evidence.clock_step is not None:
            problem = f"/clock is published, but {name} is {_span(report.age)} off it"
            yield error("clocks", problem, "launch it with use_sim_time:=true")
        elif report.age > evidence.now - _YEAR:
            problem = f"{name} runs on simulated time, and no /clock came"
            yield error("clocks", problem, "publish /clock, or launch with use_sim_time:=false")
        else:
            yield error("clocks", f"the clock of {name} is {_span(report.age)} off", _SYNCHRONIZE)


def _check_stamps(name: str, timeline: Timeline) -> Iterator[Finding]:
    if timeline.unstamped:
        yield (error if 2 * timeline.unstamped > timeline.count else warning)(
            "clocks",
            f"{name} has a stamp of zero in {timeline.unstamped} of {timeline.count} messages",
            "have its publisher set the stamp; under use_sim_time it needs /clock",
        )
    if timeline.period == 0:
        yield error("clocks", f"the stamps of {name} stand still", "have its publisher renew them")
    remedy = "look for a second publisher, a looping bag, or a clock that is set in steps"
    if timeline.worst_step_back > _STEP_BACK:
        problem = f"the stamps of {name} go back, by {_span(timeline.worst_step_back)}"
        yield warning("clocks", problem, remedy)
    elif timeline.worst_leap > _LEAP:
        problem = f"the stamps of {name} leap ahead, by {_span(timeline.worst_leap)}"
        yield warning("clocks", problem, remedy)


def _check_age(evidence: Evidence, camera: Camera) -> Iterator[Finding]:
    age, step = camera.timeline.age, evidence.clock_step
    if age is None or -_AHEAD - (step or 0.0) <= age <= _OLD:
        return
    stamps = f"the stamps of {camera.name} are {_span(age)}"
    if step is not None and abs(age) > _OTHER_CLOCK:
        problem = f"/clock is published, but {stamps} off it"
        yield error("clocks", problem, "set use_sim_time the same way on every node")
    elif age > _YEAR > camera.timeline.stamps[-1]:
        yield error(
            "clocks",
            f"the stamps of {camera.name} count from a start-up or a simulation, with no /clock",
            f"publish or record /clock and set use_sim_time, or {_SYNCHRONIZE}",
        )
    elif age < 0:
        yield error("clocks", f"{stamps} in the future", _SYNCHRONIZE)
    else:
        yield (error if age > _TOO_OLD else warning)(
            "clocks",
            f"{stamps} old on arrival",
            f"shorten the driver's queue, play bags with --clock, or {_SYNCHRONIZE}",
        )


def _check_link(name: str, link: Timeline, camera: Camera, timeout: float) -> Iterator[Finding]:
    frames = camera.timeline
    if link.age is None or frames.age is None or link.worst_step_back > _STEP_BACK:
        return
    if abs(link.age - frames.age) > _OTHER_CLOCK:
        apart = _span(link.age - frames.age)
        problem = f"{name} and {camera.name} are on different clocks, {apart} apart"
        yield error("clocks", problem, _SYNCHRONIZE)
        return
    silence = frames.stamps[-1] - link.stamps[-1]
    if silence > _OTHER_CLOCK or link.longest_silence > _OTHER_CLOCK:
        problem = f"{name} stopped for {_span(max(silence, link.longest_silence))}"
        yield error("frames", problem, "publish it steadily, or on tf_static if it never moves")
        return
    # A frame waits for the first transform that is at least as new as itself.
    following = np.searchsorted(link.stamps, frames.stamps - 1e-6)
    covered = (following > 0) & (following < len(link.stamps))
    waits = link.arrivals[following[covered]] - frames.arrivals[covered]
    if len(waits) and np.mean(waits > timeout + 1e-3) > _MOST_LATE:
        yield warning(
            "clocks",
            f"{name} comes up to {_span(waits.max())} after a frame of {camera.name}, which "
            f"waits only {timeout:g} s",
            "publish it sooner or more often, or raise tf_timeout",
        )


def _span(seconds: float) -> str:
    units = (("years", _YEAR), ("days", 86400.0), ("hours", 3600.0), ("s", 0.0))
    name, size = next(unit for unit in units if abs(seconds) >= 2 * unit[1])
    return f"{abs(seconds) / size:.1f} {name}" if size else f"{abs(seconds):.2f} s"
