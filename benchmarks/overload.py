"""How old results are, and what memory does, when frames come far faster than they can be used.

./depot exec python -m benchmarks.overload [--seconds 20] [--times 10] [--reliable] [--size 640 480]

A result's age runs from its frame's stamp, set as the frame is sent, until the result is published.
The pipeline time is that of the same node at 30 Hz. It needs Jazzy, and a core for the sender.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
from depot_msgs.msg import PalletArray
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, qos_profile_sensor_data

from benchmarks.standing_truck import NODE, StandingTruck
from depot_core.messages import stamp_seconds
from depot_ros import qos
from depot_ros.live.camera import camera_info, depth_image
from depot_ros.live.remote import values_of
from depot_ros.live.session import open_session
from depot_sim.showcase import approach

ODOMETRY_SECONDS = 0.02
# A real frame is older than the newest odometry by its readout time, and these have none.
ODOMETRY_LEAD_SECONDS = 0.04
KEEP_ALL = QoSProfile(depth=100_000)


def flood(truck: StandingTruck, rate: float, seconds: float) -> tuple[int, float]:
    """How many frames were sent, and at what rate."""
    camera = truck.camera
    image = depth_image(camera.header(), truck.pixels)
    info = camera_info(camera.header(), truck.shot.camera)
    started, odometry_due, sent = time.monotonic(), 0.0, 0
    while (elapsed := time.monotonic() - started) < seconds:
        if elapsed >= odometry_due:
            truck.send_odometry(stamp_seconds(camera.now()) + ODOMETRY_LEAD_SECONDS)
            odometry_due = elapsed + ODOMETRY_SECONDS
        image.header.stamp = info.header.stamp = camera.now()
        camera.publish("camera_info", info)
        camera.publish("depth", image)
        sent += 1
        time.sleep(max(started + sent / rate - time.monotonic(), 0.0))
    return sent, sent / elapsed


def measure(truck: StandingTruck, times: float, seconds: float) -> None:
    session, ages = truck.session, []

    def keep_age(result: PalletArray, info: dict) -> None:
        ages.append(1000 * (info["source_timestamp"] * 1e-9 - stamp_seconds(result.header.stamp)))

    def drain() -> dict[str, str]:
        heard = -1
        while heard < len(ages):
            heard = len(ages)
            session.spin(0.3)
        return values_of(truck.node.next_status())

    session.node.create_subscription(PalletArray, f"{NODE}/pallets", keep_age, KEEP_ALL)
    docks = session.listen(PoseStamped, "detected_dock_pose", KEEP_ALL)
    truck.select_nearest()
    flood(truck, 30, 10)
    pipeline_ms = float(drain()["pipeline_ms"])
    print(f"at 30 Hz: pipeline {pipeline_ms:.1f} ms, results {np.median(ages):.1f} ms old")

    rate = times * 1000 / pipeline_ms
    flood(truck, rate, 3)
    before, memory = drain(), truck.memory()
    ages.clear()
    docks.clear()
    sent, reached = flood(truck, rate, seconds)
    after, growth = drain(), np.subtract(truck.memory(), memory)
    print(f"at {reached:.0f} Hz ({reached * pipeline_ms / 1000:.1f} frames a pipeline time):")
    print(f"  {len(ages) / seconds:.0f} results/s, {len(docks) / len(ages):.0%} with a dock pose")
    for name, share in (("median", 50), ("95%", 95), ("99%", 99), ("oldest", 100)):
        age = np.percentile(ages, share)
        print(f"  {name:7} {age:5.1f} ms = {age / pipeline_ms:.1f} pipeline times")
    dropped = int(after["frames_dropped"]) - int(before["frames_dropped"])
    print(f"  {sent - len(ages)} frames got no result, and diagnostics counted {dropped}")
    print("  memory grew by {:.2f} MB, and by {:.2f} MB with shared pages".format(*growth))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=20.0)
    parser.add_argument("--times", type=float, default=10.0, help="frames in one pipeline time")
    parser.add_argument("--reliable", action="store_true", help="the camera's reliability")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480))
    options = parser.parse_args()
    *_, shot = approach(2, *options.size)
    with open_session() as session:
        profile = qos.NEWEST if options.reliable else qos_profile_sensor_data
        measure(StandingTruck(session, shot, profile).start(), options.times, options.seconds)


if __name__ == "__main__":
    main()
