"""The shipped models and the face fit, on scenes whose truth is exact."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_core.depth_input import frame_from_points
from depot_core.frame import DepthFrame
from depot_sim.cameras import camera_with_view
from depot_sim.pallets import EPAL, GMA, THREE_RUNNER, PalletDesign
from depot_sim.scoring import pose_error
from depot_sim.sensor import Sensor
from depot_sim.world import FaceLayout, World, around, pose
from depot_training.pallet.evaluation import match, run_trial
from depot_training.pallet.trials import TRIALS
from pallet_perception import pipeline as pipeline_module
from pallet_perception.detector import Detection
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.settings import PalletSettings
from pallet_scenes import CAMERA, add_box, room, view

ODD_FACE = FaceLayout(1.17, 0.15, 0.19, 0.25, 0, 0.11)
ODD = PalletDesign("nine_leg", ODD_FACE, ODD_FACE)


@pytest.fixture(scope="module")
def pipeline():
    return PalletPipeline()


def assert_on_a_face(shot, pallet, metres=0.005):
    index = match(shot.faces, pallet)
    assert index is not None
    error = pose_error(shot.faces[index], pallet.position, pallet.rotation)
    assert max(abs(error.across), abs(error.range)) < metres
    assert abs(error.height) < 2 * metres
    assert abs(error.yaw) < metres * 80
    return shot.faces[index]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    design=st.sampled_from([EPAL, EPAL.turned, GMA, THREE_RUNNER, ODD]),
    distance=st.floats(1.6, 3),
    bearing=st.floats(-28, 28),
    height=st.floats(0.1, 1.1),
    roll=st.floats(-8, 8),
)
def test_pose_and_sizes_from_any_viewpoint(pipeline, design, distance, bearing, height, roll):
    shot = view(room((design, pose())), distance, bearing, height, roll=roll)
    (pallet,) = pipeline.process(shot.frame()).pallets
    layout = assert_on_a_face(shot, pallet).layout
    assert pallet.face_width == pytest.approx(layout.width, abs=0.015)
    assert pallet.blocks[1] == pytest.approx(layout.centre_block, abs=0.012)
    for pocket, side in zip(pallet.pockets, (1, -1)):
        middle = side * (layout.centre_block + layout.pocket_width) / 2
        assert (pocket.y, pocket.width) == pytest.approx((middle, layout.pocket_width), abs=0.012)
        assert pocket.height == pytest.approx(layout.pocket_top - layout.pocket_bottom, abs=0.02)
        assert pocket.clear is not False
    np.testing.assert_allclose(pallet.rotation.T @ pallet.rotation, np.eye(3), atol=1e-6)
    assert np.linalg.eigvalsh(pallet.covariance).min() > 0


def test_only_a_catalogued_face_is_named(pipeline):
    (known,) = pipeline.process(view(room()).frame()).pallets
    (odd,) = pipeline.process(view(room((ODD, pose()))).frame()).pallets
    assert "epal" in known.pallet_type.lower()
    assert known.length == 1.2
    assert (odd.pallet_type, odd.length) == (None, None)


def test_a_pallet_in_mid_air_needs_no_floor(pipeline):
    shot = view(room(floor=False), height=-0.4)
    (pallet,) = pipeline.process(shot.frame()).pallets
    assert_on_a_face(shot, pallet)


def test_neighbours_and_stacks_each_get_their_own_pose(pipeline):
    places = [pose(0, 0.43), pose(0.01, -0.43), pose(0.03, -0.44, 0.144)]
    shot = view(room(*[(EPAL, where) for where in places]), distance=2.5)
    pallets = pipeline.process(shot.frame()).pallets
    assert (
        len({assert_on_a_face(shot, p, 0.007).placed.pallet for p in pallets}) == len(pallets) == 3
    )
    distances = [np.linalg.norm(pallet.position) for pallet in pallets]
    assert distances == sorted(distances)


def test_a_pallet_seen_by_its_corner_gets_one_pose(pipeline):
    shot = view(room(), distance=2.2, bearing=44, turn=0)
    (pallet,) = pipeline.process(shot.frame()).pallets
    assert assert_on_a_face(shot, pallet).layout == EPAL.front


@pytest.mark.parametrize("design", [EPAL, ODD])
def test_a_cut_face_gives_its_true_centre_or_nothing(pipeline, design):
    cut_yet_found = 0
    for turn in np.arange(12, 34, 0.7):
        shot = view(room((design, pose())), turn=turn)
        for pallet in pipeline.process(shot.frame()).pallets:
            face = assert_on_a_face(shot, pallet)
            assert pallet.face_width in (None, pytest.approx(face.layout.width, abs=0.015))
            assert pallet.bbox[2] <= CAMERA.width - 1
            cut_yet_found += face.in_view < 0.97
    assert cut_yet_found


@pytest.mark.parametrize("design", [EPAL, GMA, ODD])
def test_the_inner_halves_of_two_neighbours_are_no_pallet(pipeline, design):
    width = design.front.width
    pair = room((design, pose(0, width / 2 + 0.004)), (design, pose(0, -width / 2 - 0.004)))
    for distance in np.linspace(0.85, 1.5, 12) * width:
        shot = view(pair, distance)
        assert all(match(shot.faces, p) is not None for p in pipeline.process(shot.frame()).pallets)


def test_a_post_before_one_end_does_not_shift_the_centre(pipeline):
    shot = view(add_box(room(), (-0.4, -0.3), (0.29, 0.4), (0, 1)))
    (pallet,) = pipeline.process(shot.frame()).pallets
    assert_on_a_face(shot, pallet)


@pytest.mark.parametrize("inside", [0.0, 0.1, 0.4])
def test_an_obstacle_blocks_its_own_pocket(pipeline, inside):
    world = add_box(room(), (inside, inside + 0.1), around(0.19, 0.07), (0, 0.08))
    (pallet,) = pipeline.process(view(world, height=0.15).frame()).pallets
    assert [pocket.clear for pocket in pallet.pockets] == [False, True]
    assert pallet.pockets[0].seen_depth == pytest.approx(inside, abs=0.03)


def test_a_pocket_is_not_clear_where_the_camera_cannot_see(pipeline):
    black = add_box(room(), (0.05, 0.15), around(0.19, 0.1), (0, 0.1), albedo=0)
    dark = view(black, height=0.15, sensor=Sensor(rays_per_pixel=4, dimmest=0.0035))
    (pallet,) = pipeline.process(dark.frame()).pallets
    assert pallet.pockets[0].clear is None
    (from_above,) = pipeline.process(view(room(), 1.3, height=1.2).frame()).pallets
    assert [pocket.clear for pocket in from_above.pockets] == [None, None]


def slab(world):
    return add_box(world, (0, 1), around(0, 0.8), (0, 0.144))


def boxes_with_no_deck(world):
    for y in (-0.35, 0, 0.35):
        add_box(world, (0, 1), around(y, 0.12), (0, 0.144))
    return world


def bench_on_two_legs(world):
    for y in (-0.35, 0.35):
        add_box(world, (0, 1), around(y, 0.1), (0, 0.1))
    return add_box(world, (0, 1), around(0, 0.8), (0.1, 0.144))


@pytest.mark.parametrize("build", [slab, boxes_with_no_deck, bench_on_two_legs])
def test_geometry_refuses_what_a_sure_detector_gets_wrong(pipeline, monkeypatch, build):
    sure = Detection(1.0, view(room()).faces[0].corners)
    monkeypatch.setattr(pipeline_module, "detect", lambda *_: [sure])
    assert pipeline.process(view(room()).frame()).pallets
    floor = add_box(World(), around(0, 20), around(0, 20), (-0.1, 0))
    result = pipeline.process(view(build(floor)).frame())
    assert not result.pallets
    assert result.unconfirmed[0].reason


@settings(derandomize=True, deadline=None, max_examples=300)
@given(seed=st.integers(0, 10**6), spread=st.sampled_from([0, 1, 5, 40, 400]))
@pytest.mark.filterwarnings("error")
def test_wild_detections_never_crash_the_fit_or_give_a_false_pose(pipeline, seed, spread):
    rng = np.random.default_rng(seed)
    shot = view(room(), camera=camera_with_view(176, 144, 50), sensor=Sensor(rays_per_pixel=1))
    corners = shot.faces[0].corners + rng.normal(0, spread, (4, 2))
    depth = shot.depth * (rng.random(shot.depth.shape) > rng.choice([0, 0.3, 0.97]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline_module, "detect", lambda *_: [Detection(1.0, corners)])
        result = pipeline.process(DepthFrame(depth, shot.camera))
    assert len(result.pallets) + len(result.unconfirmed) == 1
    assert all(match(shot.faces, pallet) is not None for pallet in result.pallets)


@pytest.mark.parametrize("metres", [0, 0.001, 2, 60])
def test_a_blank_frame_holds_nothing(pipeline, metres):
    depth = np.full((CAMERA.height, CAMERA.width), metres, np.float32)
    assert pipeline.process(DepthFrame(depth, CAMERA)).pallets == ()


def test_up_sharpens_pitch_but_does_not_level_a_tipped_pallet(pipeline):
    def pitch_error_and_variance(tipped, with_up):
        shot = view(room((EPAL, pose(pitch=tipped)), floor=False), distance=2.8)
        (pallet,) = pipeline.process(shot.frame(with_up)).pallets
        axis = pallet.rotation[:, 1]
        error = pose_error(shot.faces[0], pallet.position, pallet.rotation)
        return abs(error.pitch), axis @ pallet.covariance[3:, 3:] @ axis

    assert pitch_error_and_variance(0, True)[1] < pitch_error_and_variance(0, False)[1]
    assert pitch_error_and_variance(0.15, True)[0] < 2


@pytest.mark.parametrize("roll", [90, 180, -90])
def test_a_turned_camera_works_when_up_is_known(pipeline, roll):
    shot = view(room(), bearing=10, roll=roll, turn=5)
    (pallet,) = pipeline.process(shot.frame(with_up=True)).pallets
    assert pallet.bbox == pytest.approx(assert_on_a_face(shot, pallet).bbox, abs=2)


def test_a_distorted_face_with_wide_blocks_keeps_its_height(pipeline):
    sensor = Sensor(rays_per_pixel=1, noise=3, noise_grain=2, multipath=0.04, warp=0.02)
    world, camera, errors = room((ODD, pose())), camera_with_view(640, 360, 69), []
    for seed, bearing in enumerate(np.linspace(-15, 15, 10)):
        shot = view(world, 1.4, bearing, 0.15, camera=camera, sensor=sensor, seed=seed)
        (pallet,) = pipeline.process(shot.frame()).pallets
        errors.append(pose_error(shot.faces[0], pallet.position, pallet.rotation).height)
    assert np.abs(errors).mean() < 0.004


def test_a_shuffled_cloud_gives_the_images_pose(pipeline):
    shot = view(room(), bearing=15)
    points = np.dstack([CAMERA.ray_grid(), np.ones_like(shot.depth)]) * shot.depth[..., None]
    shuffled = np.random.default_rng(0).permutation(points[shot.depth > 0])
    (pallet,) = pipeline.process(frame_from_points(shuffled, pipeline.settings)).pallets
    (expected,) = pipeline.process(shot.frame()).pallets
    np.testing.assert_allclose(pallet.position, expected.position, atol=0.001)


@pytest.mark.parametrize(
    ("change", "reason"), [({"max_yaw": 15.0}, "turned"), ({"max_yaw_deviation": 0.05}, "unsure")]
)
def test_limits_turn_a_pose_into_a_reason(pipeline, change, reason):
    frame = view(room(), 3, bearing=25, sensor=replace(Sensor(), noise=2)).frame()
    assert pipeline.process(frame).pallets
    result = PalletPipeline(PalletSettings(**change)).process(frame)
    assert not result.pallets
    assert reason in result.unconfirmed[0].reason


def test_random_scenes_are_found_with_an_honest_covariance(pipeline):
    figures = run_trial(pipeline, TRIALS["core-176"], scenes=300, seed=5)
    assert figures["recall"] > 0.97
    assert figures["false_poses"] == 0
    assert 0.9 <= figures["inside_95"] <= 0.99
    assert run_trial(pipeline, TRIALS["empty-176"], scenes=200, seed=5)["poses"] == 0
