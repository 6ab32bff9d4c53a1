"""The pallet node's services and the pick client, around a simulated truck."""

import numpy as np
import pytest
from depot_msgs.msg import PickStatus
from depot_msgs.srv import CheckVolume, SelectTarget
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from depot_cli.pick_demo.faults import FAULTS, stop_after
from depot_cli.pick_demo.judge import Judge
from depot_cli.pick_demo.rig import open_rig
from depot_core.messages import cloud_coordinates
from depot_core.points import Box, transformed
from depot_ros.messages import make
from depot_sim.docking.scenarios import showroom, start_pose
from depot_sim.docking.truck import Truck, TruckDesign
from depot_sim.world import pose
from pallet_perception.pick.status import Reason, State
from pallet_perception.pick.volume import Occupancy


def truck_in_showroom(design, *start):
    rng = np.random.default_rng(0)
    scenario = showroom(rng, design)
    return scenario, Truck(design, rng, start_pose(design, *start))


def stamped(rig, where):
    return make.pose_stamped(make.header(make.time(0), "odom"), rig.truck.in_odometry(where))


def call(rig, kind, name, **fields):
    answer = rig.session.call(kind, f"pallet_perception/{name}", kind.Request(**fields))
    rig.run_until(lambda: False, 0.3)
    return answer


def test_the_codes_are_the_messages_constants():
    for codes, message in (
        (State, PickStatus),
        (Reason, PickStatus),
        (Occupancy, CheckVolume.Response),
    ):
        assert [getattr(message, code.name) for code in codes] == list(codes)


def test_the_services_select_release_and_check_and_refuse_with_a_reason():
    scenario, truck = truck_in_showroom(TruckDesign(), 2.8, 0, 0)
    with open_rig(scenario.site, truck) as rig:
        docks = rig.session.listen(PoseStamped, "detected_dock_pose")
        clouds = rig.node.listen(PointCloud2, "load_points")

        def points_on_the_target():
            rig.run_until(lambda: False, 0.5)
            points = np.reshape(cloud_coordinates(clouds[-1]), (3, -1))
            in_world = transformed(truck.forks_pose @ truck.design.camera_on_forks, points)
            return Box((-0.03, -0.4, 0.03), (1.2, 0.4, 1)).holds(in_world).sum()

        answer = call(
            rig, SelectTarget, "select_target", expected=stamped(rig, pose()), tolerance=2.0
        )
        assert (answer.success, answer.message[:9]) == (False, "ambiguous")
        assert points_on_the_target() > 500
        assert (docks, rig.status.state) == ([], PickStatus.IDLE)

        answer = call(rig, SelectTarget, "select_target", expected=stamped(rig, pose()))
        assert answer.success
        assert points_on_the_target() == 0
        assert (rig.status.target_id, docks[-1].header.frame_id) == (answer.id, "odom")
        assert np.abs(Judge(rig, scenario.target).error()[:3]).max() < 0.01

        size = make.vector((0.5, 0.8, 0.3))
        for where, state in ((pose(), Occupancy.OCCUPIED), (pose(-0.6), Occupancy.FREE)):
            assert (
                call(rig, CheckVolume, "check_volume", pose=stamped(rig, where), size=size).state
                == state
            )
        assert "no frame_id" in call(rig, CheckVolume, "check_volume", size=size).message
        assert "no pallet is being carried" in call(rig, Trigger, "set_down").message

        assert call(rig, Trigger, "release_target").success
        docks.clear()
        rig.run_until(lambda: False, 0.5)
        assert (docks, rig.status.reason_code) == ([], PickStatus.NO_TARGET)

        assert call(rig, SelectTarget, "select_target", id=answer.id).success
        assert rig.node.transition(Transition.TRANSITION_DEACTIVATE)
        rig.session.wait(lambda: not rig.status.target_id, "the target's release")
        request = SelectTarget.Request(id=answer.id)
        refusal = rig.session.call(SelectTarget, "pallet_perception/select_target", request)
        assert refusal.message == "the node is not active"


def test_with_no_odometry_diagnostics_say_why_there_is_no_dock_pose(active):
    status = active.status_while(active.send_view, lambda status: "no dock pose" in status.message)
    assert status.level == DiagnosticStatus.WARN
    assert "'odom'" in status.message
    assert active.node.set_parameters({"fixed_frame": ""}).successful
    active.status_while(active.send_view, lambda status: status.level == DiagnosticStatus.OK)


def test_a_truck_with_forks_behind_that_starts_too_near_and_facing_away_still_picks():
    scenario, truck = truck_in_showroom(TruckDesign(forks_behind=True), 2.0, 0.5, 20)
    with open_rig(scenario.site, truck) as rig:
        judge = Judge(rig, scenario.target)
        assert rig.pick(scenario.target.pose, withdraw=0.0) == ""
    assert judge.states == list(State)
    assert judge.deepest == pytest.approx(1.1, abs=0.03)
    assert not rig.has_touched


@pytest.mark.slow
def test_a_truck_that_nav2_leaves_off_line_backs_off_and_tries_again():
    scenario, truck = truck_in_showroom(TruckDesign(), 2.4, 0, 0)
    pushes = [pose(y=0.03)] * 10

    def push_aside():
        if rig.server.goals and not rig.server.is_driving and pushes:
            push = pushes.pop()
            truck.base, truck.odometry = truck.base @ push, truck.odometry @ push

    with open_rig(scenario.site, truck) as rig:
        rig.on_step.append(push_aside)
        assert rig.pick(scenario.target.pose, withdraw=0.0) == ""
    assert (rig.server.goals, rig.has_touched) == (2, False)


def test_the_client_picks_by_id_and_stops_and_releases_when_interrupted():
    scenario, truck = truck_in_showroom(TruckDesign(), 2.8, 0, 0)
    with open_rig(scenario.site, truck) as rig:
        name = rig.pallets.pallets[0].id
        rig.on_step.append(
            lambda: truck.travelled > 0.2 and rig.client and rig.client.popen.terminate()
        )
        assert rig.pick(pose(), frame="''", id=name) == "The pick failed: interrupted"
        rig.run_until(lambda: False, 1.0)
    assert (truck.is_still, rig.server.is_driving, rig.status.target_id) == (True, False, "")


@pytest.mark.parametrize(
    ("fault", "depth"),
    [
        ("pallet removed", -0.9),
        ("node stopped", -0.3),
        *(pytest.param(fault, -0.2, marks=pytest.mark.slow) for fault in FAULTS),
    ],
)
def test_the_client_stops_the_truck_short_of_the_face(fault, depth):
    stop = stop_after(fault, depth, seed=0)
    assert stop.reason.startswith("The pick failed")
    assert stop.travel < -depth
    assert not stop.touched
