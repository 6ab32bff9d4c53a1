"""What the pallet node costs, and what it finds in real frames, measured from outside it.

./depot exec python benchmarks/node.py [--seconds 20] [--best-effort]
./depot exec python benchmarks/node.py --real DIR

DIR holds one folder for each set: 16-bit PNGs with a camera.yaml, or PCD files.
"""

from __future__ import annotations

import argparse
import re
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Iterator

import numpy as np
from depot_msgs.msg import PalletArray
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from depot_core.arrays import Array
from depot_core.calibration import Calibration
from depot_core.depth_files import holds_points, read_depth_file
from depot_core.messages import stamp_seconds
from depot_ros import qos
from depot_ros.live.camera import Camera, camera_info, depth_image, millimetres
from depot_ros.live.remote import RemoteNode, values_of
from depot_ros.live.session import Session, open_session
from depot_ros.messages import make
from depot_sim.showcase import approach

RATE_HZ = 30
SCENES = 8


@contextmanager
def live_node() -> Iterator[tuple[Session, RemoteNode, list[PalletArray]]]:
    with open_session() as session:
        session.start_node("pallet_perception.node", {"autostart": True})
        node = RemoteNode(session, "pallet_perception")
        answers = node.listen(PalletArray, "pallets")
        node.wait_until_active()
        yield session, node, answers


def peak_megabytes(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) * 1024 / 1e6


def measure_cost(seconds: float, best_effort: bool) -> None:
    views = [(shot, millimetres(shot.depth)) for shot in approach(SCENES)]
    with live_node() as (session, node, answers):
        camera = Camera(session, qos_profile_sensor_data if best_effort else qos.RESULTS)

        def send(number: int, header: Header) -> None:
            shot, pixels = views[number % SCENES]
            camera.send_pose(header, "odom", shot.camera_pose)
            camera.send_depth(header, pixels, shot.camera)

        camera.exchange(partial(send, 0), answers)
        session.spin(1.0)
        sent = set()
        started = time.monotonic()
        for number in range(round(seconds * RATE_HZ)):
            session.spin(started + number / RATE_HZ - time.monotonic())
            header = camera.header()
            sent.add(stamp_seconds(header.stamp))
            send(number, header)
        rate = (len(sent) - 1) / (time.monotonic() - started)
        session.spin(1.0)
        figures = values_of(node.next_status())
        memory = peak_megabytes(session.processes[0].popen.pid)
    answered = [answer for answer in answers if stamp_seconds(answer.header.stamp) in sent]
    pallets = np.mean([len(answer.pallets) for answer in answered])
    print(f"640x480 at {rate:.1f} Hz, {pallets:.1f} pallets a frame, on {figures['provider']}")
    print(f"peak resident memory           {memory:.0f} MB")
    print(f"callback to publish, median    {figures['latency_ms']} ms")
    print(f"  in the pipeline              {figures['pipeline_ms']} ms")
    print(f"  beyond the pipeline          {figures['overhead_ms']} ms")
    print(f"frames lost                    {len(sent) - len(answered)} of {len(sent)}")


def calibration_message(header: Header, path: Path) -> CameraInfo:
    calibration = Calibration.from_yaml(path)
    message = camera_info(header, calibration.sent_camera())
    message.distortion_model, message.d = calibration.distortion_model, list(calibration.distortion)
    return message


def send_file(camera: Camera, path: Path, header: Header) -> None:
    content = read_depth_file(path)
    if holds_points(content):
        camera.publish("points", make.cloud(header, content[..., :3]))
    else:
        camera.publish("camera_info", calibration_message(header, path.with_name("camera.yaml")))
        camera.publish("depth", depth_image(header, content))


def nearest_positions(files: list[Path]) -> Array:
    """One row for each file with a pallet. Each set gets a node of its own."""
    with live_node() as (session, _, answers):
        camera = Camera(session)
        results = [camera.exchange(partial(send_file, camera, path), answers) for path in files]
    points = [result.pallets[0].pose.pose.position for result in results if result.pallets]
    return np.array([(point.x, point.y, point.z) for point in points])


def measure_real(root: Path) -> None:
    print(f"{'set':16} {'found':>9}  standard deviation of x, y, z (mm)")
    for folder in sorted(path for path in root.iterdir() if path.is_dir()):
        files = sorted([*folder.glob("*.png"), *folder.glob("*.pcd")])
        positions = nearest_positions(files)
        spread = 1000 * positions.std(axis=0, ddof=1) if len(positions) > 1 else []
        found = f"{len(positions)} of {len(files)}"
        print(f"{folder.name:16} {found:>9} ", *(f"{axis:6.1f}" for axis in spread), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=20.0)
    parser.add_argument("--best-effort", action="store_true", help="the camera's reliability")
    parser.add_argument("--real", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    if arguments.real:
        measure_real(arguments.real)
    else:
        measure_cost(arguments.seconds, arguments.best_effort)


if __name__ == "__main__":
    main()
