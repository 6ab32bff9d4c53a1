"""The simulated scenes that the pallet pipeline is measured on. None is trained on."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from depot_core.pinhole import Pinhole
from depot_sim.cameras import camera_with_view
from depot_sim.scenes import Conditions, random_scene
from depot_sim.sensor import Sensor
from depot_sim.shot import Face, Shot, shoot
from depot_training.trials import scene_random

SR_4000 = camera_with_view(176, 144, 43.6)
VGA = camera_with_view(640, 480, 69)


@dataclass(frozen=True)
class Trial:
    """A camera, its faults and the scenes that it is shown."""

    name: str
    camera: Pinhole
    conditions: Conditions = Conditions()  # noqa: RUF009 - frozen
    sensor: Sensor = Sensor()  # noqa: RUF009 - frozen
    with_up: bool = False
    least_in_view: float = 1.0

    def shot(self, index: int, seed: int = 0) -> Shot:
        """One of its scenes. The same numbers give the same frame."""
        rng = scene_random(self.name, seed, index)
        world, camera_pose = random_scene(rng, self.camera, self.conditions)
        return shoot(rng, world, self.camera, camera_pose, self.sensor)

    def demands(self, face: Face) -> bool:
        """Whether a face must be found: any, not only the subject, in range and in plain view."""
        forward, left, up = face.position @ face.rotation
        wanted = self.conditions
        return bool(
            _within(math.hypot(forward, left), wanted.distance)
            and _within(face.yaw_degrees, wanted.yaw_degrees)
            and _within(-up, wanted.camera_height)
            and face.view_degrees <= wanted.yaw_degrees[1] + 10.01
            and face.in_view >= self.least_in_view
            and face.visible >= 0.9
            and face.blocks_seen
        )


def _within(value: float, span: tuple[float, float]) -> bool:
    return span[0] <= value <= span[1]


def _for_both_cameras(trial: Trial) -> list[Trial]:
    # Four rays a pixel place an edge as finely in the large image as eight do in the small one.
    fine = replace(trial, camera=VGA, sensor=replace(trial.sensor, rays_per_pixel=4))
    return [replace(t, name=f"{t.name}-{t.camera.width}") for t in (trial, fine)]


_MULTIPATH = Sensor(multipath=0.03, scatter=0.03, warp=0.005, dimmest=0.005)
_CLOSE = Conditions(distance=(0.6, 1.2), camera_height=(-0.2, 0.5))
TRIALS = {
    trial.name: trial
    for kind in (
        Trial("core", SR_4000),
        Trial("empty", SR_4000, Conditions(no_pallet=1)),
        Trial("up", SR_4000, with_up=True),
        Trial("far", SR_4000, Conditions(distance=(3, 5))),
        Trial("oblique", SR_4000, Conditions(yaw_degrees=(30, 45))),
        Trial("close", SR_4000, _CLOSE, least_in_view=0.8),
        Trial("cut", SR_4000, Conditions(cut=1), least_in_view=0.8),
        Trial("multipath", SR_4000, sensor=_MULTIPATH),
        Trial("wrapped", SR_4000, Conditions(wrapped=1)),
        Trial("worn", SR_4000, Conditions(worn=1)),
        Trial("blocked", SR_4000, Conditions(blocked=0.4)),
    )
    for trial in _for_both_cameras(kind)
}
TRIALS["wide-176"] = Trial("wide-176", camera_with_view(176, 144, 69))
USUAL_TRIALS = ("core-*", "empty-*")
