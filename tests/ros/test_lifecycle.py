import signal

import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition

from depot_ros.live.remote import values_of

CONFIGURE, CLEANUP = Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_CLEANUP
ACTIVATE, DEACTIVATE = Transition.TRANSITION_ACTIVATE, Transition.TRANSITION_DEACTIVATE


def test_it_loads_in_configure_and_listens_only_while_active(rig):
    node = rig.start().node

    def listens():
        return rig.session.node.count_subscribers("depth")

    assert node.state() == "unconfigured"
    assert "Inference runs on" not in rig.process.output()
    assert node.transition(CONFIGURE)
    assert "Inference runs on cpu" in rig.process.output()
    assert not listens()
    assert node.transition(ACTIVATE)
    rig.assert_finds_both(rig.ask())
    assert listens()
    assert node.transition(DEACTIVATE)
    rig.session.wait(lambda: not listens(), "the subscription to go")
    assert all(node.transition(step) for step in (CLEANUP, CONFIGURE, ACTIVATE))
    rig.assert_finds_both(rig.ask())
    assert node.transition(Transition.TRANSITION_ACTIVE_SHUTDOWN)
    assert node.state() == "finalized"


def test_a_transition_that_is_not_allowed_is_refused(rig):
    node = rig.start().node
    assert not any(node.transition(step) for step in (ACTIVATE, DEACTIVATE, CLEANUP, 200))
    assert node.state() == "unconfigured"
    assert node.transition(CONFIGURE)
    assert node.transition(ACTIVATE)
    assert not any(node.transition(step) for step in (CONFIGURE, ACTIVATE, CLEANUP))
    rig.assert_finds_both(rig.ask())


@pytest.mark.parametrize(
    ("name", "bad", "cause", "good"),
    [
        ("model", "/no/such.onnx", "/no/such.onnx", ""),
        ("min_score", 7.0, "'min_score' must be", 0.5),
        ("tf_timeout", "soon", "'tf_timeout' must be a number", 0),
    ],
)
def test_a_failed_configure_names_its_cause_and_can_be_retried(rig, name, bad, cause, good):
    node = rig.start(autostart=True, **{name: bad}).node
    status = node.next_status(lambda status: status.level == DiagnosticStatus.ERROR)
    assert cause in status.message
    assert cause in rig.process.output()
    assert "Traceback" not in rig.process.output()
    assert not node.transition(CONFIGURE)
    assert node.state() == "unconfigured"
    assert node.set_parameters({name: good}).successful
    assert node.transition(CONFIGURE)
    assert node.transition(ACTIVATE)
    rig.assert_finds_both(rig.ask())


def test_a_bug_in_configure_is_logged_and_can_be_retried(rig, faults):
    (faults / "raise").touch()
    node = rig.start(module="faulty_node").node
    assert not node.transition(CONFIGURE)
    assert node.state() == "unconfigured"
    assert "ZeroDivisionError: a bug in configure" in rig.process.output()
    (faults / "raise").unlink()
    assert node.transition(CONFIGURE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_under_traffic_ends_it_cleanly(active, number):
    active.ask()
    for _ in range(5):
        active.send_view(active.camera.header())
    active.process.popen.send_signal(number)  # As from a terminal, and then from `ros2 launch`.
    assert active.process.stop(number) == 0
    assert "Traceback" not in active.process.output()


def test_a_hundred_activations_under_traffic_leak_nothing(active):
    process = psutil.Process(active.process.popen.pid)

    def cycle(times):
        for _ in range(times):
            assert active.node.transition(DEACTIVATE)
            assert active.node.transition(ACTIVATE)
            active.answers.clear()
            active.send_until(lambda: active.answers)
        # Shared memory is left out: its fixed segments are touched bit by bit.
        memory = process.memory_info()
        return process.num_threads(), process.num_fds(), memory.rss - memory.shared

    threads, files, memory = cycle(20)
    threads_after, files_after, memory_after = cycle(100)
    assert threads_after <= threads
    assert files_after <= files + 2
    assert memory_after - memory < 20e6
    assert values_of(active.node.next_status())["state"] == "active"
    assert "Traceback" not in active.process.output()
