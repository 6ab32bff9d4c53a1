"""What the waybill node costs beyond the library, measured from outside it.

./depot exec python -m benchmarks.waybill_node [--frames 100] [--best-effort]

For each kind of frame, a new node is sent views of a simulated belt at a steady rate.
"""

from __future__ import annotations

import argparse
import statistics
import time
from typing import NamedTuple

import cv2
import numpy as np
from depot_msgs.msg import ParcelArray
from rclpy.qos import qos_profile_sensor_data

from benchmarks.node import peak_megabytes
from depot_core.arrays import Array
from depot_core.frame import ImageFrame
from depot_core.messages import stamp_seconds
from depot_ros import qos
from depot_ros.live.camera import Camera
from depot_ros.live.remote import RemoteNode, values_of
from depot_ros.live.session import open_session
from depot_ros.messages import make
from depot_sim.parcels.belt import Belt, BeltPlan
from depot_sim.parcels.fonts import Fonts
from waybill_sorter.pipeline import WaybillPipeline
from waybill_sorter.settings import ReadingSettings

VIEWS = 10
ROW = "{:>16} {:>5} {:>10} {:>9} {:>11} {:>9} {:>8} {:>10} {:>10}"


class Case(NamedTuple):
    """A camera."""

    size: tuple[int, int]
    px_per_mm: float
    encoding: str
    rate_hz: float


CASES = (
    Case((640, 480), 2.5, "mono8", 10),
    Case((2048, 1536), 3.0, "mono8", 5),
    Case((2048, 1536), 3.0, "bgr8", 5),
)


def views_of(case: Case) -> list[Array]:
    belt = Belt(BeltPlan(VIEWS, size=case.size, px_per_mm=case.px_per_mm), Fonts.packaged())
    views = [belt.frame(belt.time_at(-parcel.outline.x)).pixels for parcel in belt.parcels]
    if case.encoding == "bgr8":
        warm_light = np.array([0.85, 0.95, 1.0])
        return [(view[..., None] * warm_light).astype(np.uint8) for view in views]
    return views


def library_ms(pipeline: WaybillPipeline, views: list[Array], frames: int, case: Case) -> float:
    """At the same rate, since a core that has rested is slower than one kept busy."""
    seconds = []
    for number in range(frames):
        started = time.perf_counter()
        pipeline.process(ImageFrame(views[number % VIEWS]))
        seconds.append(time.perf_counter() - started)
        time.sleep(max(1 / case.rate_hz - seconds[-1], 0))
    return 1000 * statistics.median(seconds)


def through_the_node(
    views: list[Array], frames: int, case: Case, best_effort: bool
) -> tuple[str, ...]:
    with open_session() as session:
        process = session.start_node("waybill_sorter.node", {"autostart": True})
        node = RemoteNode(session, "waybill_sorter")
        camera = Camera(session, qos_profile_sensor_data if best_effort else qos.RESULTS)
        answers = node.listen(ParcelArray, "parcels")
        node.wait_until_active()
        camera.exchange(lambda header: camera.send_image(header, views[0]), answers)
        session.spin(1.0)
        before, delays = values_of(node.next_status()), []
        session.node.create_subscription(
            ParcelArray,
            "waybill_sorter/parcels",
            lambda answer: delays.append(time.time() - stamp_seconds(answer.header.stamp)),
            qos.RESULTS,
        )
        messages = [make.image(camera.header(), view, case.encoding) for view in views]
        session.spin(1.0)
        started = time.monotonic()
        for number in range(frames):
            session.spin(started + number / case.rate_hz - time.monotonic())
            messages[number % VIEWS].header = camera.header()
            camera.publish("image", messages[number % VIEWS])
        session.spin(2.0)
        after, memory = values_of(node.next_status()), peak_megabytes(process.popen.pid)
    received = int(after["frames_received"]) - int(before["frames_received"])
    return (
        f"{1000 * statistics.median(delays):.1f}",
        after["latency_ms"],
        after["overhead_ms"],
        f"{memory:.0f}",
        f"{received}/{frames}",
        f"{len(delays)}/{frames}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--best-effort", action="store_true", help="the camera's reliability")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    pipeline = WaybillPipeline(ReadingSettings())
    pipeline.warm_up()
    print("Medians in ms. `topic` is from publishing a frame to hearing its result.")
    heads = "library", "topic", "in the node", "overhead", "peak MB", "received", "answered"
    print(ROW.format("frame", "Hz", *heads))
    for case in CASES:
        views, name = views_of(case), "{}x{} {}".format(*case.size, case.encoding)
        alone = library_ms(pipeline, views, arguments.frames, case)
        live = through_the_node(views, arguments.frames, case, arguments.best_effort)
        print(ROW.format(name, case.rate_hz, f"{alone:.1f}", *live), flush=True)


if __name__ == "__main__":
    main()
