"""The options of `depot replay`."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

import signal
from pathlib import Path
from typing import Any, Dict, List, Optional

import typer

from depot_cli import options

EXIT_DIFFERS = 3


def _option(name: str, metavar: str, meaning: str) -> Any:
    return typer.Option(None, name, metavar=metavar, help=meaning, show_default=False)


_BAGS = typer.Argument(
    ...,
    metavar="BAG...",
    help="rosbag2 folders, MCAP and SQLite files, or ROS 1 bags.",
    show_default=False,
)
_CAMERA_INFO = _option("--camera-info", "FILE", "A ROS calibration file, in place of the bag's.")
_CALIBRATION = _option("--calibration", "FILE", "A mount from `depot calibrate`, over the bag's.")
_TOPIC = _option("--topic", "NAME", "The topic of frames, if the bag has several.")
_INFO_TOPIC = _option("--info-topic", "NAME", "The CameraInfo topic, if it is not found.")
_TF_NAMESPACE = _option("--tf-namespace", "NAME", "The namespace of tf and tf_static.")
_TRIGGER_TOPIC = _option("--trigger-topic", "NAME", "Waybills: the photo-eye's topic; '' for none.")
_SPEED_TOPIC = _option("--speed-topic", "NAME", "Waybills: the belt speed's topic; '' for none.")
_TARGET = _option(
    "--target",
    "[SECONDS:]WHAT",
    "Pallets: select one by ID or by X,Y,Z,YAW in the fixed frame, or `release` it; repeatable.",
)
_OUTPUT = _option("--output", "FILE.mcap", "Write a bag of the results, frames and TF.")
_REPORT = _option("--report", "FILE.html", "Write a page of results, latency and drop-outs.")
_SAVE_BASELINE = _option("--save-baseline", "FILE", "Save the results, to compare with later.")
_BASELINE = _option(
    "--baseline", "FILE", f"Compare with those; exit {EXIT_DIFFERS} if they differ."
)
_TOLERANCE = _option("--tolerance", "NAME=VALUE", "position, angle, score, bbox or frames.")
_JUNIT = _option("--junit", "FILE.xml", "Write each bag's outcome as a JUnit test.")
_PUBLISH = typer.Option(False, "--publish", help="Only play the sensors and TF to live nodes.")
_DOMAIN = _option("--domain", "N", "Publish in that ROS domain, not in an idle one on loopback.")
_NAMESPACE = _option("--namespace", "NAME", "Publish in that namespace.")
_RATE = _option("--rate", "X", "Publish X times as fast as it was recorded.")


def replay(
    kind: options.Kind = options.KIND,
    bags: List[Path] = _BAGS,
    as_json: bool = options.JSON,
    draw: Optional[Path] = options.DRAW,
    threads: Optional[int] = options.THREADS,
    param: Optional[List[str]] = options.PARAM,
    config: Optional[Path] = options.CONFIG,
    camera_info: Optional[Path] = _CAMERA_INFO,
    calibration: Optional[Path] = _CALIBRATION,
    topic: Optional[str] = _TOPIC,
    info_topic: Optional[str] = _INFO_TOPIC,
    tf_namespace: Optional[str] = _TF_NAMESPACE,
    trigger_topic: Optional[str] = _TRIGGER_TOPIC,
    speed_topic: Optional[str] = _SPEED_TOPIC,
    target: Optional[List[str]] = _TARGET,
    output: Optional[Path] = _OUTPUT,
    report: Optional[Path] = _REPORT,
    save_baseline: Optional[Path] = _SAVE_BASELINE,
    baseline: Optional[Path] = _BASELINE,
    tolerance: Optional[List[str]] = _TOLERANCE,
    junit: Optional[Path] = _JUNIT,
    publish: bool = _PUBLISH,
    domain: Optional[str] = _DOMAIN,
    namespace: Optional[str] = _NAMESPACE,
    rate: Optional[float] = _RATE,
) -> None:
    """Process recordings as the node would, with tracking."""
    from depot_cli.detectors import load_detector, start_pipeline
    from depot_cli.replay.run import Replay, Wanted
    from depot_cli.replay.source import Source
    from depot_cli.replay.tolerances import Tolerances
    from depot_core.bags.discovery import TopicChoice
    from depot_core.bags.playback import Rig
    from depot_core.calibration import Calibration
    from depot_core.frame_names import FramePool
    from depot_core.mount import read_mount

    written = {"--output": output, "--report": report, "--save-baseline": save_baseline}
    written["--junit"] = junit
    of_results = {"--json": as_json, "--draw": draw, "--target": target, "--baseline": baseline}
    of_publishing = {"--domain": domain, "--namespace": namespace, "--rate": rate}
    _refuse(publish, {**of_results, **written}, "cannot go with --publish, which runs no detector")
    of_a_belt = {"--trigger-topic": trigger_topic, "--speed-topic": speed_topic}
    _refuse(kind is not options.Kind.WAYBILL, of_a_belt, "is only for waybills")
    _refuse(kind is not options.Kind.PALLET, {"--target": target}, "is only for pallets")
    _refuse(not publish, of_publishing, "needs --publish")
    _refuse(baseline is None, {"--tolerance": tolerance}, "needs --baseline")
    _refuse(camera_info is not None, {"--info-topic": info_topic}, "cannot go with --camera-info")
    of_one_bag = {"--output": output, "--report": report, "--publish": publish}
    _refuse(len(bags) > 1, of_one_bag, "takes one bag")
    _refuse(rate is not None and not rate > 0, {"--rate": rate}, "must be more than 0")
    _refuse(
        output is not None and output.suffix != ".mcap",
        {"--output": output},
        "writes an MCAP file, whose name must end in .mcap",
    )
    _refuse_overwriting([*bags, baseline, config, camera_info, calibration], written)
    # So that a CI job's time limit, like Ctrl-C, leaves no partial file behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    detector = load_detector(kind)
    settings, node_settings = options.chosen_with_node_settings(
        detector.defaults, detector.node_name, config, param, threads
    )
    # Some settings name files, such as a model or a routing table.
    texts = (getattr(settings, one.name) for one in settings.declarations() if one.type is str)
    _refuse_overwriting([Path(text) for text in texts if text], written)
    replayer = detector.load_replayer()
    frames = FramePool(node_settings.tf_prefix + replayer.frame_stem)
    rig = Rig(
        settings,
        node_settings,
        Calibration.from_yaml(camera_info) if camera_info else None,
        read_mount(calibration) if calibration else None,
        frames,
    )
    sensors = {
        sensor.name: named
        for sensor in replayer.bag_input.sensors
        if (named := of_a_belt[sensor.option]) is not None
    }
    choice = TopicChoice(topic, info_topic, tf_namespace, camera_info is not None, sensors)
    source = Source(replayer.bag_input, choice, rig)
    if publish:
        from depot_cli.replay.publish import publish as publish_bag

        publish_bag(bags[0], source, domain, namespace or "", rate or 1.0)
        return
    tolerances = Tolerances().assigned(tolerance or ())
    wanted = Wanted(as_json, draw, output, report, save_baseline, baseline, tolerances, junit)
    run = Replay(kind.value, detector, source, wanted, start_pipeline(detector, settings))
    endings = run.run(bags, lambda pipeline: replayer.make_follower(pipeline, frames, target or ()))
    if any(ending.errors for ending in endings):
        raise typer.Exit(1)
    if any(ending.differs for ending in endings):
        raise typer.Exit(EXIT_DIFFERS)


def _refuse(condition: bool, values: Dict[str, Any], reason: str) -> None:
    """Of the options with these values, none may be given if the condition holds."""
    for name, value in values.items():
        if condition and value is not None and value is not False and value != []:
            raise typer.BadParameter(f"it {reason}", param_hint=name)


def _refuse_overwriting(read: List[Optional[Path]], written: Dict[str, Optional[Path]]) -> None:
    """In `--report *.mcap`, for one, the shell gives the option the first recording."""
    taken = [path.resolve() for path in read if path is not None]
    for name, path in written.items():
        if path is not None:
            is_in_a_bag = path.exists() and path.resolve().parent in taken
            is_a_bag = name != "--output" and path.suffix in (".mcap", ".db3", ".bag")
            if path.resolve() in taken or is_in_a_bag or is_a_bag or path.is_dir():
                message = f"{path} is a bag, a folder, or a file that this command also uses"
                raise typer.BadParameter(message, param_hint=name)
            taken.append(path.resolve())
