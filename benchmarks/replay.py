"""How fast `depot replay` is on one core, its memory, and whether it agrees with the live node.

./depot exec python benchmarks/replay.py [--seconds 20] [--only speed|memory|live] [--folder DIR]

The bag is simulated: 640x480 at 30 Hz, with odometry, two pallets and a target. It takes 18 MB a
second in DIR, and the memory run writes one four times as long.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from depot_core.messages import stamp_seconds
from depot_sim.shot import Shot
from depot_sim.showcase import approach

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from recordings import drive, write_bag

RATE_HZ = 30
REPLAY = [sys.executable, "-m", "depot_cli", "replay", "pallet"]
PACKINGS = [("mcap", None), ("mcap", "zstd"), ("db3", None), ("bag", None), ("bag", "lz4")]


class Run(NamedTuple):
    """One whole command, with its start-up."""

    seconds: float
    megabytes: float
    lines: list[dict]


def replay(bag: Path, *options: str | Path) -> Run:
    one_core = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    output, peak = bag.with_name("lines.json"), 0
    with output.open("w") as lines:
        started = time.perf_counter()
        command = [*one_core, *REPLAY, bag, "--json", *options]
        process = subprocess.Popen(command, stdout=lines, stderr=subprocess.PIPE, text=True)
        # wait4's figure would count the memory that this process had when it forked.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
            peak = int(status.split()[0]) if status else peak
            time.sleep(0.02)
        seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(process.stderr.read())
    return Run(seconds, peak * 1024 / 1e6, list(map(json.loads, output.read_text().splitlines())))


def measure_speed(folder: Path, shots: Sequence[Shot], seconds: int) -> None:
    outputs = ["--output", folder / "results.mcap", "--report", folder / "report.html"]
    for kind, compression in PACKINGS:
        bag = write_bag(folder / "speed", drive(shots, seconds * RATE_HZ), kind, compression)
        runs = {f"{kind} {compression or ''}": []}
        if (kind, compression) == PACKINGS[0]:
            runs[f"{kind}, --output --report"] = outputs
        for name, options in runs.items():
            run = replay(bag, "--target", "0,0.55,0,6", *options)
            latency = np.median([line["latency_ms"] for line in run.lines])
            found = np.mean([len(line["detections"]) for line in run.lines])
            print(
                f"{name:24} {seconds / run.seconds:.2f}x real time; {len(run.lines)} frames with "
                f"{found:.2f} pallets; median latency {latency:.1f} ms",
                flush=True,
            )
        bag.unlink()


def measure_memory(folder: Path, shots: Sequence[Shot], seconds: int) -> None:
    for kind in ("mcap", "db3", "bag"):
        peaks = []
        for length in (seconds, 4 * seconds):
            bag = write_bag(folder / "memory", drive(shots, length * RATE_HZ), kind)
            run = replay(bag, "--report", folder / "report.html")
            peaks.append(f"{run.megabytes:.1f} MB for {length} s")
            bag.unlink()
        print(f"{kind:5} peak memory with --report: {', '.join(peaks)}", flush=True)


def compare_with_live(folder: Path, shots: Sequence[Shot], seconds: int) -> None:
    """At half speed, so that the node has no cause to drop a frame."""
    from depot_msgs.msg import PalletArray
    from tf2_msgs.msg import TFMessage

    from depot_ros.live.remote import RemoteNode
    from depot_ros.live.session import open_session

    bag = write_bag(folder / "live", drive(shots, seconds * RATE_HZ))
    lines = replay(bag).lines
    with open_session() as session:
        session.start_node("pallet_perception.node", {"autostart": True, "use_sim_time": True})
        node = RemoteNode(session, "pallet_perception")
        answers, transforms = node.listen(PalletArray, "pallets"), session.listen(TFMessage, "tf")
        node.wait_until_active()
        where = ["--domain", os.environ["ROS_DOMAIN_ID"], "--namespace", session.namespace]
        player = subprocess.Popen([*REPLAY, bag, "--publish", "--rate", "0.5", *where])
        while player.poll() is None:
            session.spin(0.2)
    tracked = {
        (stamp_seconds(step.header.stamp), step.child_frame_id): step.transform.translation
        for message in transforms
        for step in message.transforms
    }
    by_stamp = {line["stamp"]: line["detections"] for line in lines}
    measured_gap = tracked_gap = other_ids = 0
    for answer in answers:
        stamp = stamp_seconds(answer.header.stamp)
        other_ids += [one.id for one in answer.pallets] != [one["id"] for one in by_stamp[stamp]]
        for live, replayed in zip(answer.pallets, by_stamp[stamp]):
            measured_gap = max(measured_gap, gap(live.pose.pose.position, replayed))
            tracked_gap = max(tracked_gap, gap(tracked[stamp, live.tf_frame], replayed["tracked"]))
    print(
        f"The live node answered {len(answers)} of {len(lines)} frames, {other_ids} with other "
        f"ids. Largest difference: {measured_gap:.2g} m as measured, {tracked_gap:.2g} m as tracked"
    )


def gap(point: object, pose: dict) -> float:
    return float(np.linalg.norm(np.subtract([point.x, point.y, point.z], pose["position"])))


def main() -> None:
    parts = {"speed": measure_speed, "memory": measure_memory, "live": compare_with_live}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    shots = list(approach(2 * RATE_HZ))
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for name in [arguments.only] if arguments.only else parts:
            parts[name](Path(folder), shots, arguments.seconds)


if __name__ == "__main__":
    main()
