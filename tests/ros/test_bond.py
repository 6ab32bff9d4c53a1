"""The heartbeat on the wire. test_nav2.py has the real manager, where it is installed."""

from bond.msg import Status
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition

from depot_ros.live.remote import values_of

CONFIGURE = Transition.TRANSITION_CONFIGURE
ACTIVATE, DEACTIVATE = Transition.TRANSITION_ACTIVATE, Transition.TRANSITION_DEACTIVATE


def is_silent(rig, beats):
    """Over the node's next two diagnostics, which come from the same timer."""
    rig.node.next_status()
    beats.clear()
    rig.node.next_status()
    return not beats


def test_it_beats_from_activation_to_deactivation_with_no_camera(rig):
    beats = rig.session.listen(Status, "bond")
    assert rig.start().node.transition(CONFIGURE)
    rig.node.next_status()
    assert not beats
    instances = set()
    for _ in range(2):
        beats.clear()
        assert rig.node.transition(ACTIVATE)
        rig.session.wait(lambda: len(beats) >= 3, "heartbeats")
        assert rig.node.transition(DEACTIVATE)
        rig.session.wait(lambda: not beats[-1].active, "the end of the bond")
        assert all(beat.active for beat in beats[:-1])
        assert {beat.id for beat in beats} == {"pallet_perception"}
        instances |= {beat.instance_id for beat in beats}
    assert len(instances - {""}) == 2
    assert is_silent(rig, beats)


def test_a_hang_stops_the_heartbeat_and_a_reset_cures_it(rig, faults):
    beats = rig.session.listen(Status, "bond")
    (faults / "hang").touch()
    rig.start(module="faulty_node", autostart=True, worker_timeout=0.3)
    rig.session.wait(lambda: beats, "a heartbeat")

    def send_the_frame_that_hangs(header):
        header.frame_id = "hang"
        rig.send_view(header)

    status = rig.status_while(send_the_frame_that_hangs, lambda status: "hangs" in status.message)
    assert status.level == DiagnosticStatus.ERROR
    assert is_silent(rig, beats)
    assert rig.node.set_parameters({"worker_timeout": 2.0}).successful
    assert rig.node.transition(DEACTIVATE)
    assert rig.node.transition(ACTIVATE)
    rig.assert_finds_both(rig.ask())
    rig.session.wait(lambda: beats and beats[-1].active, "the heartbeat to return")
    (faults / "hang").unlink()
    assert "hangs" in values_of(rig.node.next_status())["last_error"]
    rig.ask()
    assert all(answer.header.frame_id != "hang" for answer in rig.answers)
    assert rig.process.stop() == 0
