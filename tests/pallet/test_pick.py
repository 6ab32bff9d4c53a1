"""Selecting a pallet, fitting the forks into it, carrying it, and looking round it."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_core.errors import DepotError, SettingsError
from depot_core.points import Box, transformed
from depot_sim.docking.scenarios import add_rack, add_stack, cartons
from depot_sim.pallets import EPAL
from depot_sim.world import around, pose
from pallet_perception.nav2 import docking_parameters
from pallet_perception.pick.fit import fit_forks
from pallet_perception.pick.selection import RefusedError, Request
from pallet_perception.pick.status import Reason, State
from pallet_perception.pick.volume import Occupancy
from pallet_perception.settings import PalletSettings
from pallet_perception.tracking.shape import Shape
from scripted_truck import DESIGN, ENTRY_HEIGHT, FORKS, ScriptedTruck, add_box, walled_site

FULL_DEPTH = 1.1
EPAL_SHAPE = Shape(0.4, 0.144, 0.0725, 0.3, 0, 0.1)
seeded = settings(max_examples=150, derandomize=True, deadline=None)


@pytest.fixture
def site():
    site = walled_site()
    site.add_pallet(EPAL, pose(), cartons(EPAL, 0.6))
    return site


@pytest.fixture
def truck(site):
    """Lined up, with the pallet selected."""
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    return truck


def reason(truck):
    return truck.status.judgement.reason


def states(path):
    names = [guidance.status.state for guidance in path]
    return [state for state, before in zip(names, [None, *names]) if state != before]


def volume(truck, where, size=(1.2, 0.8, 0.6)):
    return truck.guide.check_volume(truck.world_to_odom @ where, "odom", size, truck.now).state


def load_points(truck):
    """In the world."""
    return transformed(truck.forks_pose @ DESIGN.camera_on_forks, truck.look().load_points())


def test_there_is_no_dock_pose_before_a_selection_or_after_a_release(site):
    truck = ScriptedTruck(site)
    assert (truck.look(4).dock, truck.status.state) == (None, State.IDLE)
    truck.guide.select(Request(id="0"))
    assert truck.error(truck.look().dock.pose, site.pallets[0])[0] < 0.005
    truck.guide.release()
    assert (truck.look().dock, reason(truck)) == (None, Reason.NO_TARGET)


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({}, "give an id"),
        ({"id": "9"}, "no pallet fits the request; in view: "),
        ({"expected": pose(y=0.45), "tolerance": 0.6}, "ambiguous"),
        ({"expected": pose(0, 0.9, 0.07), "height_tolerance": 0.1}, "ambiguous"),
        ({"expected": pose(z=0.5)}, "no pallet fits"),
        ({"expected": pose(yaw=1.5)}, "no pallet fits"),
        ({"expected": pose(), "tolerance": math.nan}, "no pallet fits"),
        ({"expected": pose(x=math.nan)}, "not finite"),
        ({"expected": pose(), "frame_id": "map"}, "no transforms connect 'map'"),
        ({"expected": pose(), "length": 1200.0}, "length must be"),
    ],
)
def test_a_refused_request_says_why_and_leaves_the_target(site, request_, words):
    add_stack(site, EPAL, pose(y=0.9), 2)
    truck = ScriptedTruck(site)
    truck.world_to_odom = pose()
    target = truck.select(site.pallets[0])
    with pytest.raises(DepotError, match=words):
        truck.guide.select(Request(**request_))
    assert truck.status.target_id == target.id


def test_the_status_gives_the_true_figures(truck):
    truck.go(y=0.02, z=ENTRY_HEIGHT + 0.01)
    status = truck.status
    expected = {"fork_height": 0.08, "fork_height_needed": 0.07, "insertion_depth": -1.2}
    expected |= {"insertion_depth_needed": FULL_DEPTH, "lateral_error": -0.02}
    assert {name: status.figures()[name] for name in expected} == pytest.approx(expected, abs=0.005)
    true_gaps = [(0.03, 0.0975, 0.02, 0.04), (0.0575, 0.07, 0.02, 0.04)]
    np.testing.assert_allclose(status.fit.tines, true_gaps, atol=0.007)
    assert status.load_height == pytest.approx(0.6, abs=0.03)
    assert status.ok_to_enter


@pytest.mark.parametrize(
    ("place", "verdict"),
    [
        ({"y": 0.05}, Reason.NOT_LINED_UP),
        ({"yaw": 0.025}, Reason.NOT_LINED_UP),
        ({"z": 0.1}, Reason.WRONG_HEIGHT),
        ({"z": 0.04}, Reason.WRONG_HEIGHT),
    ],
)
def test_tines_that_would_touch_may_not_enter(truck, place, verdict):
    truck.go(**place)
    assert (truck.status.ok_to_enter, reason(truck)) == (False, verdict)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"fork_spacing": 0.56}, Reason.FORKS_DO_NOT_FIT),
        ({"fork_frame": ""}, Reason.NO_FORKS),
        ({"fork_frame": "tines"}, Reason.NO_FORKS),
    ],
)
def test_forks_that_are_unknown_or_too_wide_get_a_dock_pose_but_may_not_enter(
    site, changes, verdict
):
    truck = ScriptedTruck(site, **changes)
    truck.select(site.pallets[0])
    assert truck.look().dock is not None
    assert reason(truck) == verdict


def test_pockets_that_return_no_light_may_not_be_entered(site):
    truck = ScriptedTruck(site)
    truck.look(6, spoil=lambda depth: depth * (depth < 2.55))
    truck.guide.select(Request(id="0"))
    assert reason(truck) == Reason.POCKET_NOT_SEEN


@pytest.mark.parametrize("tips", [-1.2, -0.12])
def test_a_brick_in_a_pocket_blocks_it_until_it_is_seen_to_be_gone(truck, site, tips):
    truck.go(x=tips)
    add_box(site, (0.05, 0.2), around(-0.2, 0.1), (0, 0.065))
    truck.look(2)
    assert truck.status.judgement == (Reason.POCKET_BLOCKED, "something is in the right pocket")
    site.fixtures.parts.pop()
    truck.look(14)
    assert truck.status.ok_to_enter


def test_a_deep_obstacle_still_blocks_when_the_camera_is_too_near_to_see_it(site):
    add_box(site, (0.45, 0.6), around(0.19, 0.15), (0, 0.09))
    truck = ScriptedTruck(site, x=-1.6)
    truck.select(site.pallets[0])
    last = truck.go(x=-0.3)[-1]
    assert last.result.pallets[0].pockets[0].clear
    assert reason(truck) == Reason.POCKET_BLOCKED


def test_a_leg_between_the_tines_stops_the_entry(truck, site):
    truck.go(x=0.3)
    add_box(site, (-0.3, -0.2), around(0, 0.1), (0, 0.9))
    truck.look(2)
    assert reason(truck) == Reason.PATH_BLOCKED


def test_our_own_tines_neither_block_nor_narrow_a_pocket(truck):
    path = truck.go(x=0.4, step=0.05)
    pockets = [pocket for step in path for pocket in step.result.pallets[0].pockets]
    assert False not in [pocket.clear for pocket in pockets]
    assert [pocket.width for pocket in pockets] == pytest.approx([0.2275] * len(pockets), abs=0.01)
    assert all(step.status.ok_to_enter for step in path)


@pytest.mark.parametrize("silent", ["camera", "blank camera", "odometry"])
def test_silence_forbids_entry_within_the_frame_age(truck, silent):
    truck.has_odometry = silent != "odometry"
    for still_fresh in (True, True, False):
        if silent == "camera":
            truck.wait(0.1)
        else:
            truck.look(spoil=np.zeros_like if silent == "blank camera" else None)
        assert truck.status.ok_to_enter == still_fresh
    assert reason(truck) == (Reason.NO_ODOMETRY if silent == "odometry" else Reason.NO_CAMERA)


def test_a_pallet_is_entered_carried_dropped_and_left_behind(truck, site):
    pallet, name = site.pallets[0], truck.status.target_id
    path = [*truck.go(x=FULL_DEPTH), *truck.go(z=0.2), *truck.go(x=-0.5, y=1.5, yaw=0.4)]
    carrying = path[-1]
    assert (carrying.status.carried_id, carrying.status.target_id, carrying.dock) == (
        name,
        None,
        None,
    )
    assert truck.error(carrying.tracks[-1].pose, pallet)[0] < 0.01
    with pytest.raises(RefusedError, match="being carried"):
        truck.guide.select(Request(id=name))
    with pytest.raises(RefusedError, match="no pallet fits"):
        truck.guide.select(Request(expected=truck.world_to_odom))
    path += truck.go(z=ENTRY_HEIGHT)
    path += truck.go(x=-0.5 - 2 * math.cos(0.4), y=1.5 - 2 * math.sin(0.4))
    going_in = [State.APPROACHING, State.ENTERING, State.INSERTED]
    assert states(path) == [*going_in, State.CARRYING, State.INSERTED, State.ENTERING, State.IDLE]
    assert truck.select(pallet).id == name
    assert not site.is_touched(DESIGN.forks, truck.forks_pose)


def test_a_load_that_blanks_the_camera_is_still_entered_and_carried(truck, site):
    truck.go(x=0.9)
    for depth in np.linspace(0.9, 1.08, 6):
        truck.place[0] = depth
        assert truck.look(spoil=np.zeros_like).status.ok_to_enter
    truck.go(x=FULL_DEPTH, z=ENTRY_HEIGHT)
    truck.go(z=0.2)
    guidance = truck.look(5, spoil=np.zeros_like)
    assert (guidance.status.state, guidance.warnings) == (State.CARRYING, ())
    assert truck.error(guidance.tracks[0].pose, site.pallets[0])[0] < 0.01


def test_the_state_is_of_the_pallet_on_the_tines_and_not_of_the_next_target(site):
    other = site.add_pallet(EPAL, pose(1.3, 0, 0.5))
    site.pallets[0].body.parts.pop()  # Its load would hide the other.
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    truck.go(x=FULL_DEPTH)
    truck.go(z=0.2)
    truck.go(x=0)
    truck.select(other)
    status = truck.go(z=ENTRY_HEIGHT)[-1].status
    assert (status.state, status.judgement.reason) == (State.INSERTED, Reason.FORKS_LOADED)
    with pytest.raises(RefusedError, match="the tines are in pallet"):
        truck.select(other)


def test_what_is_stacked_on_the_target_is_named_and_goes_with_it():
    site = walled_site()
    stack = add_stack(site, EPAL, pose(), 4)
    truck = ScriptedTruck(site, z=0.144 + ENTRY_HEIGHT)
    ids = [truck.select(pallet).id for pallet in stack]
    truck.select(stack[1])
    assert truck.look().status.stacked_ids == tuple(ids[2:])
    truck.go(x=FULL_DEPTH + 0.02)
    truck.go(z=0.35)
    tracks = {track.id: track for track in truck.go(x=-0.8)[-1].tracks}
    for name, pallet in zip(ids[1:], stack[1:]):
        assert truck.error(tracks[name].pose, pallet)[0] < 0.015


def test_the_next_level_of_a_rack_is_not_stacked_on_the_target(site):
    add_rack(site, pose(), 1.1, 1.0)
    site.add_pallet(EPAL, pose(z=1.0))
    truck = ScriptedTruck(site, x=-1.7, z=0.1)
    truck.select(site.pallets[0])
    assert (len(truck.look().tracks), truck.status.stacked_ids) == (2, ())


def test_a_pallet_from_a_rack_is_still_carried_in_the_slot_beneath_its_own():
    add_rack(site := walled_site(), pose(), 1.1, 0.7)
    truck = ScriptedTruck(site, z=0.7 + ENTRY_HEIGHT)
    truck.select(site.add_pallet(EPAL, pose(z=0.7)))
    for goal in ({"x": FULL_DEPTH}, {"z": 0.86}, {"x": -0.2}, {"z": 0.2}, {"x": FULL_DEPTH}):
        truck.go(step=0.15, **goal)
    assert truck.status.state == State.CARRYING
    truck.go(z=ENTRY_HEIGHT)
    assert truck.status.state == State.INSERTED


@pytest.mark.parametrize("is_told", [True, False])
def test_a_pallet_left_at_an_unknown_height_stops_following_the_forks(truck, site, is_told):
    pallet = site.pallets[0]
    truck.go(x=FULL_DEPTH)
    truck.go(z=0.6)
    pallet.on_forks = None
    truck.go(z=0.57)
    if is_told:
        truck.guide.set_down()
        assert truck.status.state == State.INSERTED
    last = truck.go(x=-0.8)[-1]
    assert (last.status.state, last.status.carried_id) == (State.IDLE, None)
    assert [truck.error(track.pose, pallet)[0] < 0.01 for track in last.tracks] == [True]
    with pytest.raises(RefusedError, match="no pallet is being carried"):
        truck.guide.set_down()


def test_load_points_lack_the_forks_and_the_target_but_keep_a_leg(site):
    add_box(site, (0.0, 0.1), (0.46, 0.56), (0, 0.9))
    truck = ScriptedTruck(site, x=-0.6)
    pallet, leg = Box((-0.03, -0.42, 0.03), (1.2, 0.42, 2)), Box((-0.03, 0.45, 0.1), (0.1, 0.6, 1))
    forks = Box((-2, -0.3, 0.025), (-0.55, 0.3, 0.2))
    before = load_points(truck)
    truck.select(site.pallets[0])
    after = load_points(truck)
    assert pallet.holds(before).sum() > 1000
    assert pallet.holds(after).sum() == forks.holds(before).sum() == forks.holds(after).sum() == 0
    assert leg.holds(after).sum() > 0.9 * leg.holds(before).sum() > 100


def test_a_floor_spot_is_free_occupied_or_unseen():
    truck, spot = ScriptedTruck(site := walled_site()), pose()
    assert volume(truck, spot) == Occupancy.UNSEEN
    truck.look()
    assert volume(truck, spot) == Occupancy.FREE
    assert volume(truck, pose(y=1.6)) == volume(truck, pose(x=-6)) == Occupancy.UNSEEN
    add_box(site, (0.9, 1.0), (0.2, 0.3), (0, 0.12))
    truck.look()
    assert volume(truck, spot) == Occupancy.OCCUPIED
    assert volume(truck, pose(x=1.05), (0.4, 0.8, 0.6)) == Occupancy.UNSEEN
    truck.wait(0.3)
    assert volume(truck, spot) == Occupancy.UNSEEN


def test_a_thing_that_returns_no_light_leaves_a_spot_unseen():
    def blacken(depth):
        depth[55:66, 85:96] = 0
        return depth

    truck = ScriptedTruck(walled_site())
    truck.look(spoil=blacken)
    assert volume(truck, pose()) == Occupancy.UNSEEN
    with pytest.raises(DepotError, match="each side must be"):
        volume(truck, pose(), (1200, 800, 600))


def test_a_rack_slot_is_free_when_seen_from_above_its_beam():
    add_rack(site := walled_site(), pose(), 1.1, 1.2)
    truck, slot = ScriptedTruck(site, z=1.3), pose(z=1.2)
    truck.look()
    assert volume(truck, slot) == Occupancy.FREE
    site.add_pallet(EPAL, slot)
    truck.look()
    assert volume(truck, slot) == Occupancy.OCCUPIED


@seeded
@given(st.floats(-0.08, 0.08), st.floats(0.045, 0.11), st.floats(-0.05, 0.05), st.floats(-1, 0))
def test_a_gap_is_negative_when_and_only_when_the_simulated_tines_touch(y, z, yaw, x):
    site, forks = walled_site(), DESIGN.forks
    site.add_pallet(EPAL, pose())
    start = pose(x, y, z, yaw) @ pose(-forks.length)
    fit = fit_forks(forks, start, EPAL_SHAPE, pose(), FULL_DEPTH)
    gap = min(fit.gap_across, fit.gap_upright)
    way = [start @ pose((depth - x) / math.cos(yaw)) for depth in (0.01, 0.55, FULL_DEPTH - 0.03)]
    touches = any(site.is_touched(forks, where) for where in way)
    # The pocket is judged as a tunnel, and a real one has room between its blocks.
    assert not touches if gap > 0 else touches or gap > -0.01


@seeded
@given(st.booleans(), st.floats(0, 1), st.floats(-0.2, 0.2), st.floats(-3, 3))
def test_nav2s_goal_leaves_the_tips_on_the_line_and_short_of_the_face(behind, heel, left, yaw):
    on_base = pose(yaw=math.pi * behind) @ pose(heel, left, 0.1)
    nav2, dock = docking_parameters(PalletSettings(**FORKS), on_base), pose(2, 1, yaw=yaw)
    offset = nav2.external_detection_translation_x, nav2.external_detection_translation_y
    base = dock @ pose(*offset, yaw=math.pi * nav2.dock_backwards)
    tips = np.linalg.inv(dock) @ base @ on_base @ pose(DESIGN.forks.length)
    np.testing.assert_allclose(tips, pose(-0.35, 0, 0.1), atol=1e-9)


def test_forks_that_are_half_described_or_point_sideways_are_refused():
    with pytest.raises(SettingsError, match="fork_width, fork_thickness, fork_spacing must be too"):
        PalletSettings(fork_frame="forks", fork_length=1.15)
    with pytest.raises(SettingsError, match="between centres"):
        PalletSettings(**{**FORKS, "fork_spacing": 0.05})
    with pytest.raises(SettingsError, match="90 degrees"):
        docking_parameters(PalletSettings(**FORKS), pose(yaw=math.pi / 2))


def test_mixed_pixels_from_between_deck_boards_do_not_block_a_pocket(truck):
    """Two like rows of them pass for a surface, and hang where the tines must go."""
    truck.go(x=0.05)
    camera, eye = DESIGN.camera, truck.forks_pose @ DESIGN.camera_on_forks
    ghost = np.linalg.solve(eye, (0.6, 0.19, 0.072, 1))[:3]
    column, row = np.rint(camera.project(ghost)).astype(int)

    def add_ghost(depth):
        depth[row : row + 2, column - 6 : column + 6] = ghost[2]
        return depth

    assert truck.look(4, spoil=add_ghost).status.ok_to_enter
