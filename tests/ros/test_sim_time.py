"""A bag's player as the node meets it."""

import numpy as np
from depot_msgs.msg import PalletArray, PickStatus
from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock

from benchmarks.standing_truck import StandingTruck
from depot_core.transforms import matrix_of
from depot_ros.live.camera import Camera
from depot_ros.messages import make
from depot_sim.world import pose


def test_a_loop_under_a_fast_clock_resets_tracks_and_results_go_on(session, shot):
    truck, player = StandingTruck(session, shot), Camera(session, qos_profile_sensor_data)
    answers = truck.node.listen(PalletArray, "pallets")
    statuses = truck.node.listen(PickStatus, "status")
    docks = session.listen(PoseStamped, "detected_dock_pose")
    milliseconds = 500_000

    def tick():
        nonlocal milliseconds
        milliseconds += 1
        player.publish("/clock", Clock(clock=truck.camera.now()))

    def play_one_frame():
        header = truck.camera.header()
        truck.send_view(header)
        session.wait(lambda: answers and answers[-1].header == header, "that frame's result")
        return {pallet.id for pallet in answers[-1].pallets}

    def dock_at_a_target():
        docks.clear()
        truck.select_nearest()
        dock = truck.camera.exchange(truck.send_view, docks).pose
        return matrix_of(dock.position, dock.orientation)

    truck.camera.now = lambda: make.time(milliseconds / 1000)
    truck.start(use_sim_time=True)
    session.node.create_timer(0.001, tick)
    first_dock, first_ids = dock_at_a_target(), play_one_frame()
    assert all(play_one_frame() == first_ids for _ in range(30))

    # So near that a track which outlived the loop would take the pallet for its own.
    milliseconds, shift = 100_000, pose(0.03)
    truck.base = shift @ truck.base
    for _ in range(5):
        ids = play_one_frame()
    assert len(ids) == 2
    assert not ids & first_ids
    docks.clear()
    statuses.clear()
    assert all(play_one_frame() == ids for _ in range(30))
    assert not docks
    session.wait(lambda: statuses, "the status heartbeat")
    assert statuses[-1].header.stamp.sec < 500
    assert not statuses[-1].ok_to_enter
    np.testing.assert_allclose(dock_at_a_target(), shift @ first_dock, atol=0.005)
