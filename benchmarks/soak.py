"""Whether the node lasts: 640x480 at 30 Hz, with one frame in a hundred corrupt.

./depot exec python -m benchmarks.soak [--minutes 30]

It has odometry, forks and a target, and listeners to all that a truck would use. Growth is counted
from the end of a minute's warm-up, in which every kind of corrupt frame comes.
"""

from __future__ import annotations

import argparse
import itertools
import time
from collections import Counter
from functools import partial
from typing import Iterator

import numpy as np
from depot_msgs.msg import PalletArray, PickStatus
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from visualization_msgs.msg import MarkerArray

from benchmarks.standing_truck import NODE, StandingTruck
from depot_core.message_maker import byte_array
from depot_core.messages import stamp_seconds
from depot_ros import qos
from depot_ros.live.camera import camera_info, depth_image
from depot_ros.live.remote import values_of
from depot_ros.live.session import open_session
from depot_sim.showcase import approach

RATE_HZ = 30
CORRUPT_EVERY = 100
TOPICS = {
    f"{NODE}/pallets": PalletArray,
    f"{NODE}/status": PickStatus,
    f"{NODE}/load_points": PointCloud2,
    f"{NODE}/markers": MarkerArray,
    "detected_dock_pose": PoseStamped,
}


def corruptions(rng: np.random.Generator, size: int) -> Iterator[tuple[dict, dict]]:
    """Changes to an image's fields and to its calibration's, each kind in turn."""
    for turn in itertools.count():
        yield {"data": byte_array(bytes(int(rng.integers(size))))}, {}
        yield {"step": 7}, {}
        yield {"encoding": f"unheard-of {turn}"}, {}
        yield {"width": 0, "height": 0}, {}
        yield {"width": 2**31, "height": 2**31}, {}
        yield {"data": byte_array(rng.bytes(size))}, {}
        yield {"data": byte_array(bytes(size))}, {}
        yield {"is_bigendian": 1}, {}
        yield {"frame_id": f"nowhere_{turn}"}, {}
        yield {"sec": int(rng.integers(1, 2**31))}, {}
        yield {}, {"k": np.zeros(9)}
        yield {}, {"k": np.full(9, np.nan)}
        yield {}, {"width": int(rng.integers(1, 500))}


def corrupt(image: Image, info: CameraInfo, to_image: dict, to_info: dict) -> None:
    holders = {"frame_id": image.header, "sec": image.header.stamp}
    for name, value in to_image.items():
        setattr(holders.get(name, image), name, value)
    for name, value in to_info.items():
        setattr(info, name, value)


def soak(truck: StandingTruck, minutes: int) -> None:
    session, camera, rng = truck.session, truck.camera, np.random.default_rng(0)
    heard: Counter[str] = Counter()
    for topic, kind in TOPICS.items():
        count = partial(lambda name, _: heard.update([name]), topic)
        session.node.create_subscription(kind, topic, count, qos.RESULTS, raw=True)
    noise = rng.integers(0, 3, (8, *truck.pixels.shape), np.uint16)
    views = truck.pixels + noise * (truck.pixels > 0)
    faults = corruptions(rng, truck.pixels.nbytes)
    truck.select_nearest()
    started, memory = time.monotonic(), []
    for number in range(1, (minutes + 1) * 60 * RATE_HZ + 1):
        session.spin(started + number / RATE_HZ - time.monotonic())
        header = camera.header()
        truck.send_odometry(stamp_seconds(header.stamp))
        image = depth_image(header, views[number % len(views)])
        info = camera_info(header, truck.shot.camera)
        if number % CORRUPT_EVERY == CORRUPT_EVERY // 2:
            corrupt(image, info, *next(faults))
        camera.publish("camera_info", info)
        camera.publish("depth", image)
        if number % (60 * RATE_HZ) == 0:
            session.holds_within(lambda: False, 0)  # Raises if the node has died.
            memory.append(truck.memory())
            print(
                "minute {:2}: {:.2f} MB, {:.2f} with shared pages;".format(
                    len(memory) - 1, *memory[-1]
                ),
                f"{heard[f'{NODE}/pallets']} results, {heard['detected_dock_pose']} dock poses",
                flush=True,
            )
            heard.clear()

    stopped_at = time.monotonic()
    silent = truck.node.next_status(lambda status: "the camera is silent" in status.message)
    assert silent.level == DiagnosticStatus.ERROR
    print(f"ERROR came {time.monotonic() - stopped_at:.2f} s after the last frame")
    counts = [f"{count} {key[7:]}" for key, count in values_of(silent).items() if "frames_" in key]
    print(f"frames: {', '.join(counts)}")
    growth = np.max(memory, axis=0) - memory[0]
    print("memory grew by at most {:.2f} MB, and {:.2f} MB with shared pages".format(*growth))
    tracebacks = truck.process.output().count("Traceback")
    print(f"exit status {truck.process.stop()}, with {tracebacks} tracebacks")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=int, default=30)
    minutes = parser.parse_args().minutes
    *_, shot = approach(2)
    with open_session() as session:
        soak(StandingTruck(session, shot).start(), minutes)


if __name__ == "__main__":
    main()
