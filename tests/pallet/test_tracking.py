"""Ids and poses over time, from simulated frames and a transform tree."""

import numpy as np
import pytest

from depot_core.frame_names import POOL_SIZE
from depot_sim.docking.scenarios import add_stack, cartons
from depot_sim.docking.truck import TruckDesign
from depot_sim.pallets import EPAL
from depot_sim.sensor import Sensor
from depot_sim.world import around, pose
from pallet_perception.pick.selection import RefusedError, Request
from pallet_perception.pick.status import Reason
from scripted_truck import ScriptedTruck, add_box, walled_site

PITCH = 0.9


@pytest.fixture
def site():
    """Three like pallets in a row, the first of the list in the middle."""
    site = walled_site()
    for y in (0, PITCH, -PITCH):
        site.add_pallet(EPAL, pose(y=y), cartons(EPAL, 0.6))
    return site


def reason(truck):
    return truck.status.judgement.reason


def owners(truck, guidance):
    """Each id, and the true pallet at its pose."""
    for track in guidance.tracks:
        (pallet,) = [p for p in truck.site.pallets if truck.error(track.pose, p)[0] < 0.04]
        yield track.id, pallet


def test_neighbours_and_stacks_keep_their_ids_while_the_truck_and_its_mast_move():
    site = walled_site()
    add_stack(site, EPAL, pose(y=PITCH / 2), 3)
    add_stack(site, EPAL, pose(y=-PITCH / 2), 2)
    truck = ScriptedTruck(site, x=-1.6)
    path = [*truck.go(y=0.6, yaw=0.1), *truck.go(z=0.4), *truck.go(x=-0.8, y=-0.5, z=0.1, yaw=-0.1)]
    pairs = {pair for guidance in path for pair in owners(truck, guidance)}
    assert len(pairs) == len(dict(pairs)) == len({pallet for _, pallet in pairs}) == 5


def test_the_fused_pose_is_steadier_than_the_measured_ones(site):
    truck = ScriptedTruck(site, x=-2.0, design=TruckDesign(sensor=Sensor(noise=3)))
    target = truck.select(site.pallets[0])
    truck.look(10)
    fused, measured = [], []
    for _ in range(25):
        (track,) = [track for track in truck.look().tracks if track.id == target.id]
        fused.append(track.pose[:3, 3])
        measured.append(track.pallet.position)
    assert np.linalg.norm(np.std(fused, 0)) < 0.7 * np.linalg.norm(np.std(measured, 0))


def test_a_still_pallet_seen_head_on_never_flips_its_axes(site):
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    assert max(truck.error(truck.look().dock.pose, site.pallets[0])[1] for _ in range(20)) < 0.01


def test_a_pallet_that_comes_back_into_view_has_its_old_id(site):
    truck = ScriptedTruck(site)
    before = dict(owners(truck, truck.look(3)))
    assert not truck.go(yaw=1.2)[-1].tracks
    assert dict(owners(truck, truck.go(yaw=0)[-1])) == before


def test_drifting_odometry_does_not_move_the_pallet_as_the_truck_sees_it(site):
    truck = ScriptedTruck(site, x=-2.0)
    truck.select(site.pallets[0])
    for x in np.linspace(-2, -0.2, 30):
        truck.world_to_odom = truck.world_to_odom @ pose(0.0015, 0.0005, yaw=0.0003)
        truck.go(x=x)
    assert truck.error(truck.last.dock.pose, site.pallets[0])[0] < 0.005


def test_a_removed_target_is_lost_for_good_whatever_takes_its_place(site):
    truck, (target, neighbour, _) = ScriptedTruck(site), site.pallets
    selected = truck.select(target)
    site.pallets.remove(target)
    assert truck.look(2).dock is None
    assert reason(truck) == Reason.TARGET_LOST
    truck.look(3)
    neighbour.move_to(pose())
    guidance = truck.look(6)
    assert (guidance.dock, reason(truck)) == (None, Reason.TARGET_LOST)
    assert selected.id not in [track.id for track in guidance.tracks]


def test_a_removed_target_is_lost_with_no_light_from_behind_it(site):
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    del site.pallets[0]
    truck.look(2, spoil=lambda depth: depth * (depth < 2.3))
    assert reason(truck) == Reason.TARGET_LOST


@pytest.mark.parametrize(
    ("shove", "verdict"), [(0.08, Reason.TARGET_MOVED), (0.35, Reason.TARGET_LOST)]
)
def test_a_shoved_target_stops_the_pick(site, shove, verdict):
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    site.pallets[0].move_to(pose(x=shove))
    assert (truck.look(2).dock, reason(truck)) == (None, verdict)
    later = truck.look(8).dock
    if verdict == Reason.TARGET_MOVED:
        assert truck.error(later.pose, site.pallets[0])[0] < 0.005
    else:
        assert later is None


def test_a_frozen_picture_stops_the_pick(site):
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    frozen = truck.frame.depth
    for _ in range(5):
        truck.place[0] += 0.015
        truck.look(spoil=lambda _: frozen)
    assert reason(truck) == Reason.TARGET_MOVED


def test_odometry_that_leaps_by_one_pallet_does_not_make_the_neighbour_the_target(site):
    truck = ScriptedTruck(site, x=-1.8)
    truck.select(site.pallets[0])
    truck.world_to_odom = truck.world_to_odom @ pose(y=PITCH)
    assert [truck.look().dock for _ in range(8)] == [None] * 8
    assert reason(truck) == Reason.TARGET_LOST


def test_a_target_hidden_for_a_moment_is_predicted_and_found_again(site):
    truck = ScriptedTruck(site, x=-1.8)
    truck.select(site.pallets[0])
    add_box(site, (-0.9, -0.8), around(0, 0.7), (0, 1.7))
    assert truck.look(5).dock.predicted
    site.fixtures.parts.pop()
    assert not truck.look().dock.predicted


@pytest.mark.parametrize("limit", [{"max_prediction_distance": 0.2}, {"max_prediction_time": 0.25}])
def test_prediction_is_bounded(site, limit):
    truck = ScriptedTruck(site, x=-0.3, **limit)
    truck.select(site.pallets[0])
    docks = [guidance.dock for guidance in truck.go(x=1.05, step=0.05)]
    assert 2 <= len([dock for dock in docks if dock and dock.predicted]) <= 5
    assert (docks[-1], reason(truck)) == (None, Reason.TARGET_LOST)


def test_a_predicted_pose_has_the_odometrys_stamp_and_a_measured_one_the_frames(site):
    truck = ScriptedTruck(site, x=-0.3)
    truck.select(site.pallets[0])
    assert truck.look(stamp_offset=-0.04).dock.stamp == pytest.approx(truck.now - 0.04)
    truck.go(x=1.0)
    dock = truck.look(stamp_offset=-0.04).dock
    assert (dock.predicted, dock.stamp) == (True, pytest.approx(truck.now))
    assert truck.error(dock.pose, site.pallets[0])[0] < 0.005


@pytest.mark.parametrize(("offset", "words"), [(3600, "in the future"), (-90, "no odometry")])
def test_a_frame_with_a_wild_stamp_gives_no_dock_pose_and_spoils_nothing(site, offset, words):
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    guidance = truck.look(stamp_offset=offset)
    assert (guidance.dock, len(guidance.result.pallets)) == (None, 3)
    assert words in guidance.warnings[0]
    assert truck.look().dock is not None


def test_with_no_odometry_pallets_have_steady_ids_but_none_can_be_docked_to(site):
    truck = ScriptedTruck(site, x=-1.8)
    truck.has_odometry = False
    path = truck.go(y=0.6)
    ranks = [[track.id for track in guidance.tracks] for guidance in (path[0], path[-1])]
    assert ranks[0] != ranks[1]
    assert sorted(ranks[0]) == sorted(ranks[1]) == ["0", "1", "2"]
    assert "no dock pose: there is no odometry" in path[-1].warnings[0]
    with pytest.raises(RefusedError, match="no odometry"):
        truck.guide.select(Request(id="0"))


@pytest.mark.parametrize(("frames", "verdict"), [(1, Reason.READY), (8, Reason.TARGET_LOST)])
def test_the_target_outlasts_late_odometry_but_not_an_outage(site, frames, verdict):
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    ids = {track.id for track in truck.last.tracks}
    truck.has_odometry = False
    guidance = truck.look(frames)
    assert (guidance.dock, {track.id for track in guidance.tracks}) == (None, ids)
    truck.has_odometry = True
    truck.look(2)
    assert reason(truck) == verdict


def test_time_going_back_starts_afresh_with_new_ids(site):
    truck = ScriptedTruck(site)
    truck.select(site.pallets[0])
    truck.now -= 50
    guidance = truck.look(3)
    assert (guidance.dock, reason(truck)) == (None, Reason.TARGET_LOST)
    assert sorted(track.id for track in guidance.tracks) == ["3", "4", "5"]
    truck.select(site.pallets[0])
    assert truck.look().dock is not None


def test_ids_go_on_for_ever_and_frame_names_are_used_again(site):
    truck = ScriptedTruck(site)
    for _ in range(POOL_SIZE // 3 + 2):
        truck.now -= 1
        tracks = truck.look().tracks
    assert min(int(track.id) for track in tracks) >= POOL_SIZE
    assert len({track.slot for track in tracks} & set(range(POOL_SIZE))) == 3
