import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_sim.cameras import random_camera
from depot_sim.pallets import STYLES, random_design
from depot_sim.raycast import cast
from depot_sim.scenes import Conditions, random_scene
from depot_sim.scoring import pose_error, squared_mahalanobis
from depot_sim.sensor import Sensor, random_sensor
from depot_sim.shot import shoot
from depot_sim.world import BODY_FROM_OPTICAL, BOX, CYLINDER, ELLIPSOID, Part, World, around, pose
from pallet_scenes import CAMERA, add_box, room, view

EXACT = Sensor(rays_per_pixel=1, noise=0)
seeded = settings(derandomize=True, deadline=None, max_examples=40)


@pytest.mark.parametrize(("shape", "order"), [(BOX, np.inf), (CYLINDER, None), (ELLIPSOID, 2)])
def test_every_hit_lies_on_the_solids_surface(shape, order):
    part, world, where = Part(), World(), pose(3, 0.2, -0.6, 0.5, 0.3, 0.2)
    part.add((-0.3, 0.3), (-0.5, 0.5), (-0.2, 0.2), shape)
    world.add(part, where)
    depth = cast(world, CAMERA, BODY_FROM_OPTICAL, 1)[0][0]
    points = (np.dstack([CAMERA.ray_grid(), np.ones_like(depth)]) * depth[..., None])[depth > 0]
    unit = (points @ BODY_FROM_OPTICAL[:3, :3].T - where[:3, 3]) @ where[:3, :3] / (0.3, 0.5, 0.2)
    round_side = np.maximum(np.hypot(unit[:, 0], unit[:, 1]), np.abs(unit[:, 2]))
    assert len(unit) > 1000
    np.testing.assert_allclose(
        np.linalg.norm(unit, order, 1) if order else round_side, 1, atol=1e-4
    )


@seeded
@given(st.integers(0, 10**6))
def test_the_truth_says_where_blocks_and_pockets_are(seed):
    rng = np.random.default_rng(seed)
    shot = view(room((random_design(rng), pose())), 2, rng.uniform(-20, 20), sensor=EXACT)
    face, layout = shot.faces[0], shot.faces[0].layout

    def behind(y):
        spot = face.position + face.rotation @ (
            0,
            y,
            (layout.pocket_top + layout.pocket_bottom) / 2,
        )
        u, v = np.rint(CAMERA.project(spot)).astype(int)
        return shot.depth[v, u] - spot[2]

    assert all(abs(behind(sum(span) / 2)) < 0.004 for span in layout.block_spans)
    assert behind((layout.centre_block + layout.pocket_width) / 2) > 0.1


@pytest.mark.parametrize(("distance", "deviation"), [(1, 0.003), (3, 0.007)])
def test_range_noise_is_as_stated(distance, deviation):
    wall = add_box(World(), (0, 1), around(0, 20), around(0, 20))
    middle = view(wall, distance, height=0.07).depth[100:140, 140:180]
    assert middle.mean() == pytest.approx(distance, abs=0.001)
    assert middle.std() == pytest.approx(deviation, rel=0.07)


def test_pixels_on_an_edge_mix_near_and_far():
    world = add_box(World(), (1, 2), around(0, 20), around(0, 20))
    add_box(world, (0, 0.001), (0, 5), around(0, 20))
    sharp, mixed = (view(world, height=0.07, roll=3, sensor=s).depth for s in (EXACT, Sensor()))
    assert not ((sharp > 2.1) & (sharp < 2.9)).any()
    assert ((mixed > 2.1) & (mixed < 2.9)).sum() > CAMERA.height / 2


def test_a_hidden_face_is_not_visible():
    assert view(room()).faces[0].visible == 1
    assert view(add_box(room(), (-0.5, -0.4), around(0, 2), (0, 1))).faces[0].visible == 0


@seeded
@given(st.integers(0, 10**6))
def test_any_scene_gives_usable_depth_and_repeats(seed):
    def make():
        rng = np.random.default_rng(seed)
        camera = random_camera(rng).resized(96, 80)
        conditions = Conditions(no_pallet=0.3, worn=0.5, wrapped=0.3, blocked=0.3, occluded=0.3)
        world, camera_pose = random_scene(rng, camera, conditions)
        return shoot(rng, world, camera, camera_pose, random_sensor(rng, 4)).depth

    depth = make()
    assert depth.dtype == np.float32
    assert np.isfinite(depth).all()
    assert depth.min() >= 0
    np.testing.assert_array_equal(depth, make())


def test_every_style_is_drawn():
    rng = np.random.default_rng(0)
    assert {random_design(rng).style for _ in range(100)} == set(STYLES)


def test_errors_are_along_the_pallets_axes():
    face = view(room(), bearing=20).faces[0]
    position = face.position + face.rotation @ (0.001, 0.002, 0.003)
    rotation = face.rotation @ pose(yaw=0.01)[:3, :3]
    error = pose_error(face, position, rotation)
    assert (error.range, error.across, error.height) == pytest.approx((0.001, 0.002, 0.003))
    assert error.yaw == pytest.approx(np.degrees(0.01))
    covariance = np.diag([1e-6] * 3 + [1e-4] * 3)
    assert squared_mahalanobis(face, position, rotation, covariance) == pytest.approx(15)
