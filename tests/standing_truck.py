"""What a forklift publishes as it stands square before a pallet. The floor is the world's z = 0."""

import dataclasses
import functools

import numpy as np

from depot_core.bags.making import make
from depot_core.pinhole import Pinhole
from depot_sim.cameras import camera_with_view
from depot_sim.sensor import Sensor
from depot_sim.shot import shoot
from depot_sim.world import BODY_FROM_OPTICAL, Part, pose
from pallet_perception.forks import Forks
from pallet_scenes import room

FORKS = Forks(1.15, 0.125, 0.04, 0.4)
GAP, FORK_HEIGHT, HEEL_X, START = 0.7, 0.06, 0.45, 1.8e9
FORKS_IN_WORLD = pose(-GAP - FORKS.length, 0, FORK_HEIGHT)
FORKS_IN_BASE = pose(HEEL_X, 0, FORK_HEIGHT)
LINK_IN_FORKS = pose(-0.1, 0.04, 0.35, yaw=0.03, pitch=0.15, roll=-0.02)
OPTICAL_IN_LINK = pose(0.01, -0.02, 0) @ BODY_FROM_OPTICAL
CAMERA = camera_with_view(224, 168, 65)
FORK_PARAMETERS = [
    "--param=fork_frame=forks",
    *(f"--param=fork_{name}={size}" for name, size in dataclasses.asdict(FORKS).items()),
]


def depth_from(link_in_forks=LINK_IN_FORKS, world=None, seed=0, **faults):
    """Metres, with the truck's own tines in view."""
    world, tines = world or room(), Part(0.3)
    for tine in FORKS.tines:
        tines.add(*zip(tine.low, tine.high))
    world.add(tines, FORKS_IN_WORLD)
    optical = FORKS_IN_WORLD @ link_in_forks @ OPTICAL_IN_LINK
    sensor = Sensor(rays_per_pixel=4, **faults)
    return shoot(np.random.default_rng(seed), world, CAMERA, optical, sensor).depth


@functools.lru_cache(maxsize=None)
def usual_depths():
    return tuple(depth_from(seed=seed) for seed in range(4))


def as_range(depth):
    return depth * np.sqrt(1 + np.square(CAMERA.ray_grid()).sum(-1))


def in_millimetres(depth):
    return np.rint(depth * 1000).astype(np.uint16), "16UC1"


@dataclasses.dataclass
class Publications:
    """A healthy truck, until a field is changed."""

    maker: object = make
    frames: int = 6
    period: float = 0.1
    encode: object = in_millimetres
    depths: tuple = dataclasses.field(default_factory=usual_depths)
    camera: Pinhole = CAMERA
    frame_id: str = "tof_optical"
    stamp: object = float
    odometry_stamp: object = float
    fixed_frame: str = "odom"
    mount: object = dataclasses.field(default_factory=LINK_IN_FORKS.copy)
    """None for a camera that is not calibrated yet."""
    forks: object = dataclasses.field(default_factory=FORKS_IN_BASE.copy)
    more_static: tuple = ()

    def tf(self, seconds, *links):
        stamp = self.maker.time(seconds)
        transforms = [
            self.maker.transform(self.maker.header(stamp, parent), child, matrix)
            for parent, child, matrix in links
            if matrix is not None
        ]
        return self.maker("tf2_msgs/TFMessage", transforms=transforms)

    def static(self):
        driver = ("tof_link", "tof_optical", OPTICAL_IN_LINK)
        truck = ("base_link", "forks", self.forks), ("forks", "tof_link", self.mount)
        return self.tf(0.0, driver, *truck, *self.more_static)

    def at(self, now, index=0):
        """One frame's topics and messages."""
        header = self.maker.header(self.maker.time(self.stamp(now)), self.frame_id)
        size = {"width": self.camera.width, "height": self.camera.height}
        pixels, encoding = self.encode(self.depths[index % len(self.depths)])
        matrix = self.camera.matrix.ravel()
        info = self.maker("sensor_msgs/CameraInfo", header=header, k=matrix, **size)
        yield "tf", self.tf(self.odometry_stamp(now), (self.fixed_frame, "base_link", pose(5, 2)))
        yield "tof/camera_info", info
        yield "tof/depth", self.maker.image(header, pixels, encoding)

    def rows(self, namespace="", without=(), start=START):
        """For `write_bag`."""
        rows = [("tf_static", start, self.static())]
        for index in range(self.frames):
            now = start + index * self.period
            rows += [(topic, now + 0.01, message) for topic, message in self.at(now, index)]
        return [(f"{namespace}/{topic}", *rest) for topic, *rest in rows if topic not in without]
