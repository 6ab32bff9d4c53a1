"""`depot doctor`: name what is wrong with a recording or a live system."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, List, Optional

import typer

from depot_cli import options
from depot_cli.output import report_progress
from depot_core.errors import SettingsError

if TYPE_CHECKING:
    from depot_cli.detectors import Detector
    from depot_core.doctor.examination import Examination
    from depot_core.evidence.digest import Evidence

EXIT_FAULTS = 3
_SAMPLES = 8
_LIVE_SECONDS, _BAG_SECONDS = 5.0, 60.0

_BAG = typer.Argument(None, metavar="[BAG]", help="A recording; the live system unless given.")
NAMESPACE = typer.Option("", "--namespace", metavar="NAME", help="Only this robot's topics.")
TOPIC = typer.Option(None, "--topic", metavar="NAME", help="Only this topic of frames.")
_KIND = typer.Option(
    None,
    "--kind",
    metavar="KIND",
    help="The detector to judge for; unless set, the cameras and settings tell it.",
)
_SECONDS = typer.Option(
    None,
    "--seconds",
    metavar="S",
    min=0.1,
    help=f"How long to listen ({_LIVE_SECONDS:g}), or to sample a bag's frames ({_BAG_SECONDS:g}).",
)
_CAMERA_INFO = typer.Option(
    None, "--camera-info", metavar="FILE", help="A ROS calibration file, in place of the camera's."
)
_JSON = typer.Option(False, "--json", help="Print one line of JSON for each finding.")
_STRICT = typer.Option(False, "--strict", help=f"Exit {EXIT_FAULTS} on warnings too.")


def doctor(
    bag: Optional[Path] = _BAG,
    kind: Optional[options.Kind] = _KIND,
    namespace: str = NAMESPACE,
    topic: Optional[str] = TOPIC,
    seconds: Optional[float] = _SECONDS,
    config: Optional[Path] = options.CONFIG,
    param: Optional[List[str]] = options.PARAM,
    camera_info: Optional[Path] = _CAMERA_INFO,
    as_json: bool = _JSON,
    strict: bool = _STRICT,
) -> None:
    """Name what is wrong with a bag or the live system, and the remedy."""
    from depot_cli.evidence import gather
    from depot_core.calibration import Calibration
    from depot_core.doctor.cameras import Setup, camera_topics
    from depot_core.doctor.examination import examine
    from depot_core.evidence.digest import Scope

    calibration = Calibration.from_yaml(camera_info) if camera_info else None
    seconds = seconds or (_BAG_SECONDS if bag else _LIVE_SECONDS)
    evidence = gather(bag, Scope(namespace, topic, seconds, _SAMPLES))
    are_depth = camera_topics(evidence, calibration, mono16_is_depth=False).values()
    likely = [options.Kind.PALLET, options.Kind.WAYBILL]
    if are_depth and not any(are_depth):
        likely.reverse()
    detector = _first_that_takes(config, param, [kind] if kind else likely)
    choose = partial(
        options.chosen_with_node_settings, detector.defaults, detector.node_name, config
    )
    settings, node_settings = choose(param, None)
    model = detector.make_pipeline(settings).model
    if config is None:
        names = [one.name for one in (*settings.declarations(), *node_settings.declarations())]
        settings, node_settings = choose([*_in_use(evidence, names), *(param or ())], None)
    setup = Setup(settings, node_settings, getattr(settings, "fork_frame", ""), calibration)
    examination = examine(evidence, setup, model)
    _show(examination, as_json)
    if any(strict or finding.level == "error" for finding in examination.findings):
        raise typer.Exit(EXIT_FAULTS)


def _first_that_takes(
    config: Optional[Path], param: Optional[List[str]], kinds: List[options.Kind]
) -> "Detector":
    """The detector whose settings these are. If they are none's, the fault is the first one's."""
    from depot_cli.detectors import load_detector

    faults = []
    for detector in map(load_detector, kinds):
        try:
            options.chosen_with_node_settings(
                detector.defaults, detector.node_name, config, param, None
            )
        except SettingsError as fault:
            faults.append(fault)
        else:
            return detector
    raise faults[0]


def _in_use(evidence: "Evidence", names: List[str]) -> List[str]:
    """The settings of the one live node that has all of these, as assignments."""
    nodes = [node for node, values in evidence.parameters.items() if values.keys() >= set(names)]
    if len(nodes) != 1:
        return []
    report_progress(f"Judging by the settings of {nodes[0]}")
    return [f"{name}={evidence.parameters[nodes[0]][name]}" for name in names]


def _show(examination: "Examination", as_json: bool) -> None:
    for camera in examination.cameras:
        period = camera.timeline.period
        rate = f" at {1 / period:.1f} Hz" if period and period > 0 else ""
        kind = "depth" if camera.is_depth else "colour"
        report_progress(f"{camera.name}: {camera.timeline.count} {kind} frames{rate}")
    for finding in examination.findings:
        text = f"{finding.level} [{finding.check}] {finding.problem}\n  remedy: {finding.remedy}"
        typer.echo(json.dumps(finding._asdict()) if as_json else text)
    if not as_json and not examination.findings:
        typer.echo("Nothing wrong was found.")
