"""A simulated truck that is put where a test says, and a Guide that watches through its camera."""

import dataclasses
import functools
from types import SimpleNamespace

import numpy as np

from depot_core.message_maker import MessageMaker
from depot_core.node_settings import NodeSettings
from depot_core.placement import Situation, place
from depot_core.transforms import TransformTree, heading
from depot_sim.docking.scenarios import room
from depot_sim.docking.truck import TruckDesign
from depot_sim.world import Part, pose
from pallet_perception.guide import Guide
from pallet_perception.pick.selection import Request
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.settings import PalletSettings

DESIGN = TruckDesign()
FORKS = {"fork_frame": "forks", **{f"fork_{k}": v for k, v in vars(DESIGN.forks).items()}}
ENTRY_HEIGHT = 0.07
make = MessageMaker(lambda _: SimpleNamespace)


@functools.lru_cache(maxsize=None)
def pipeline_with(**changes):
    return PalletPipeline(PalletSettings(**{**FORKS, **changes}))


def walled_site(seed=0):
    return room(np.random.default_rng(seed), wall=2.5)


def add_box(site, x, y, z):
    """`site.fixtures.parts.pop()` takes it away again."""
    box = Part(0.5)
    box.add(x, y, z)
    site.fixtures.add(box, pose())


class ScriptedTruck:
    """Places are those of the tips, in the world. Frames come at 10 Hz."""

    def __init__(self, site, x=-1.2, y=0.0, z=ENTRY_HEIGHT, yaw=0.0, design=DESIGN, **changes):
        self.site, self.design = site, design
        self.place = np.array([x, y, z, yaw], float)
        self.world_to_odom = pose(3, -2, yaw=0.7)
        self.guide, self.tree, self.pipeline = Guide(), TransformTree(), pipeline_with(**changes)
        self.now, self.has_odometry = 100.0, True
        self._tell("forks", "camera", design.camera_on_forks, static=True)

    @property
    def forks_pose(self):
        return pose(*self.place) @ pose(-self.design.forks.length)

    @property
    def status(self):
        return self.guide.status(self.now)

    def look(self, frames=1, stamp_offset=0.0, spoil=None):
        for _ in range(frames):
            self.wait(0.1)
            frame = self.site.photograph(self.design, self.forks_pose).frame()
            header = make.header(make.time(self.now + stamp_offset), "camera")
            placement = place(header, None, self.tree, NodeSettings())
            depth = spoil(frame.depth) if spoil else frame.depth
            self.frame = dataclasses.replace(frame, up=placement.up, depth=depth)
            situation = Situation(placement, self.tree, NodeSettings(), self.now)
            self.last = self.guide.step(self.pipeline, self.frame, situation)
        return self.last

    def wait(self, seconds):
        """With odometry and no frames."""
        self.now += seconds
        self.site.move_forks(self.design.forks, self.forks_pose)
        on_base = self.design.forks_on_base(self.place[2])
        self._tell("base_link", "forks", on_base)
        if self.has_odometry:
            base = self.forks_pose @ np.linalg.inv(on_base)
            self._tell("odom", "base_link", self.world_to_odom @ base)

    def go(self, step=0.08, **goal):
        """In a straight line. The guidance of each frame on the way."""
        end = [goal.get(name, now) for name, now in zip(("x", "y", "z", "yaw"), self.place)]
        steps = max(1, int(np.ceil(np.abs((end - self.place) / (step, step, 0.015, 0.05)).max())))
        seen = []
        for waypoint in np.linspace(self.place, end, steps + 1)[1:]:
            self.place = waypoint
            seen.append(self.look())
        return seen

    def select(self, pallet, **options):
        self.look(4)
        return self.guide.select(Request(expected=self.world_to_odom @ pallet.pose, **options))

    def error(self, pose_in_odom, pallet):
        """Metres and radians."""
        offset = np.linalg.inv(self.world_to_odom @ pallet.pose) @ pose_in_odom
        return np.linalg.norm(offset[:3, 3]), abs(heading(offset))

    def _tell(self, parent, child, matrix, static=False):
        self.tree.add(
            make.transform(make.header(make.time(self.now), parent), child, matrix), static
        )
