"""How often `depot doctor` cries wolf, and how often it spots a fault that shows only in depth.

./depot exec python benchmarks/doctor.py [--scenes 300] [--real DIR]

Each scene is one frame with its true transforms, so nothing outvotes a wrong verdict. DIR holds one
folder for each set of 16-bit PNGs with a camera.yaml; those have no transforms.
"""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path
from typing import Iterable, Iterator, Optional, Tuple

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.bags.making import make, project_types
from depot_core.bags.storage import Record, Topic
from depot_core.calibration import Calibration
from depot_core.doctor.cameras import Setup
from depot_core.doctor.examination import examine
from depot_core.evidence.digest import Evidence, Scope
from depot_core.node_settings import NodeSettings
from depot_core.pinhole import Pinhole
from depot_sim.cameras import random_camera
from depot_sim.scenes import Conditions, random_scene
from depot_sim.sensor import Sensor, random_sensor
from depot_sim.shot import shoot
from depot_sim.world import pose
from pallet_perception.pipeline import PalletPipeline

Scene = Tuple[Array, Pinhole, Optional[Array]]

CONDITIONS = Conditions(low_camera=0.3, no_pallet=0.2, occluded=0.2, wrapped=0.2, rolled=0.2)
PIPELINE = PalletPipeline()


def simulated(count: int, any_sensor: bool) -> Iterator[Scene]:
    for seed in range(count):
        rng = np.random.default_rng([any_sensor, seed])
        camera = random_camera(rng)
        world, where = random_scene(rng, camera, CONDITIONS)
        sensor = random_sensor(rng, 2) if any_sensor else Sensor(rays_per_pixel=2)
        yield shoot(rng, world, camera, where, sensor).depth, camera, where


def recorded(folder: Path) -> Iterator[Scene]:
    for path in sorted(folder.glob("*/*.png")):
        camera = Calibration.from_yaml(path.with_name("camera.yaml")).camera
        yield cv2.imread(str(path), cv2.IMREAD_UNCHANGED) / 1000, camera, None


def checks_raised(depth: Array, camera: Pinhole, where: Array | None) -> set[str]:
    stamp = make.time(10.0)
    pixels = np.rint(depth * 1000).clip(0, 65535).astype(np.uint16)
    messages = {"/depth": make.image(make.header(stamp, "optical"), pixels, "16UC1")}
    if where is not None:
        mount = make.transform(make.header(stamp, "base_link"), "optical", where)
        messages["/tf_static"] = make("tf2_msgs/TFMessage", transforms=[mount])
    evidence = Evidence(Path("scene"), Scope("", None, 1.0, 1))
    for name, message in messages.items():
        topic = evidence.advertised[name] = Topic(name, message.__msgtype__, "cdr", ())
        data = project_types().serialize_cdr(message, topic.type_name)
        evidence.add(Record(topic, 10**10, data))
    setup = Setup(PIPELINE.settings, NodeSettings(fixed_frame=""), "", Calibration(camera))
    return {finding.check for finding in examine(evidence, setup, PIPELINE.model).findings}


def report(name: str, scenes: Iterable[Scene]) -> None:
    counts: Counter[str] = Counter()
    for depth, camera, where in scenes:
        stretch = np.sqrt(1 + np.square(camera.ray_grid()).sum(axis=-1))
        counts["scenes"] += 1
        counts.update(f"false {check}" for check in checks_raised(depth, camera, where))
        counts["range spotted"] += "range" in checks_raised(depth * stretch, camera, where)
        if where is not None:
            tipped = where @ pose(roll=np.radians(5))
            counts["5 degrees spotted"] += "frames" in checks_raised(depth, camera, tipped)
    print(f"{name}: {dict(counts)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=300)
    parser.add_argument("--real", type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    report("a good camera", simulated(arguments.scenes, any_sensor=False))
    report("any camera", simulated(arguments.scenes, any_sensor=True))
    if arguments.real:
        report("real", recorded(arguments.real))


if __name__ == "__main__":
    main()
