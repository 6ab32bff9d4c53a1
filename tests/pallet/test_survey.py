import numpy as np
import pytest

from depot_core.errors import CalibrationError
from depot_core.frame import DepthFrame
from depot_sim.pallets import EPAL
from depot_sim.world import pose
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.survey import survey
from pallet_scenes import add_box, room
from standing_truck import (
    CAMERA,
    FORKS,
    FORKS_IN_WORLD,
    GAP,
    LINK_IN_FORKS,
    OPTICAL_IN_LINK,
    as_range,
    depth_from,
)

PIPELINE = PalletPipeline()


def surveyed(depths):
    return survey([DepthFrame(np.float32(depth), CAMERA) for depth in depths], PIPELINE, FORKS, GAP)


# Not Hypothesis, whose draws change with every constant in any module that has been imported.
@pytest.mark.parametrize("case", range(12))
def test_any_mount_is_found_within_the_docking_budget(case):
    rng, quarter = np.random.default_rng(case), case % 4
    across, height = rng.uniform((-0.1, 0.12), (0.1, 0.9))
    yaw, pitch, roll = rng.uniform(-0.06, 0.06, 3)
    mount = pose(-0.1, across, height, yaw, pitch + height / 2, roll + quarter * np.pi / 2)
    found = surveyed([depth_from(mount, seed=seed) for seed in range(2)])
    truth = FORKS_IN_WORLD @ mount @ OPTICAL_IN_LINK
    np.testing.assert_allclose(found.pose[:3, :3], truth[:3, :3], atol=np.radians(0.25))
    errors = np.abs(found.pose - truth)[:3, 3]
    assert (errors < 0.005).all()
    assert (errors < 3 * found.deviations[:3] + 0.0005).all()


def test_a_pallet_stacked_on_the_square_one_does_no_harm():
    found = surveyed(
        [depth_from(world=room((EPAL, pose()), (EPAL, pose(0.02, 0.03, 0.144, 0.03))))]
    )
    truth = FORKS_IN_WORLD @ LINK_IN_FORKS @ OPTICAL_IN_LINK
    np.testing.assert_allclose(found.pose, truth, atol=0.005)


def creeping(**step):
    moves = [pose(**{name: size * n for name, size in step.items()}) for n in range(9)]
    return [depth_from(move @ LINK_IN_FORKS, seed=seed) for seed, move in enumerate(moves)]


def on_a_heap():
    """The floor falls away before the pallet, by 8 cm over a metre."""
    world = room(floor=False)
    for x in np.arange(-3, 3, 0.05):
        add_box(world, (x, x + 0.05), (-3, 3), (-1, -0.08 * min(x, 0) ** 2))
    return [depth_from(world=world)]


REFUSALS = {
    "no pallet": lambda: [depth_from(world=room((EPAL, pose(5))))],
    "2 pallets stand in view": lambda: [
        depth_from(world=room((EPAL, pose()), (EPAL, pose(0.6, 1))))
    ],
    "too little floor": lambda: [depth_from(world=room(floor=False))],
    "moved: by 1. mm": lambda: creeping(x=0.002),
    "moved: .* and 0.. degrees": lambda: creeping(yaw=0.001),
    "in only 2 of 5 frames": lambda: [depth_from() * (n < 2) for n in range(5)],
    "read bent.*set depth_is_range to true": lambda: [as_range(depth_from())],
    "the floor reads bent": on_a_heap,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_an_unsure_scene_is_refused_with_the_cause(cause):
    with pytest.raises(CalibrationError, match=cause):
        surveyed(REFUSALS[cause]())
