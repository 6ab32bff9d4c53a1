"""Whatever happens to the node, its camera or its subscriber, each parcel is decided once."""

import math
import signal
from pathlib import Path

import yaml
from depot_msgs.msg import SortDecision
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool, Float64

from belt_rigs import assert_sorted, in_mid_view, short_belt, started
from depot_cli.sort_demo.rig import NODE, open_rig
from depot_core.messages import stamp_seconds
from depot_ros import qos
from depot_ros.live.camera import Camera
from depot_ros.live.remote import values_of
from waybill_sorter.sorting.settings import WaybillSettings

CONFIGURE, CLEANUP = Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_CLEANUP
ACTIVATE, DEACTIVATE = Transition.TRANSITION_ACTIVATE, Transition.TRANSITION_DEACTIVATE


def test_a_parcel_is_decided_in_time_though_frames_have_stopped():
    with open_rig(short_belt(1)) as rig:
        rig.has_sensors = False
        rig.start()
        rig.run_until(in_mid_view(rig.belt, 0))
        assert not rig.decisions
        rig.camera_works, last_frame = False, rig.now
        assert_sorted(rig)
    assert stamp_seconds(rig.decisions[0].header.stamp) > last_frame


def test_deactivation_decides_a_pending_parcel_and_only_who_asks_hears_of_it_again():
    with started(short_belt(2, gap=(0.2, 0.2))) as rig:
        rig.run_until(in_mid_view(rig.belt, 0))
        assert not rig.decisions
        assert rig.node.transition(DEACTIVATE)
        rig.session.wait(lambda: rig.decisions, "the pending parcel's decision")
        arm = rig.node.listen(SortDecision, "decisions")
        ledger = rig.session.listen(SortDecision, f"{NODE}/decisions", qos.DECISIONS)
        rig.session.wait(lambda: ledger, "the missed decision")
        assert all(rig.node.transition(step) for step in (CLEANUP, CONFIGURE, ACTIVATE))
        rig.connect()
        assert_sorted(rig)
        rig.session.wait(lambda: arm and len(ledger) == 2, "the second decision")
    assert (ledger, arm) == (rig.decisions, rig.decisions[1:])


def test_a_signal_decides_a_pending_parcel_and_the_next_run_has_other_ids():
    belt, ids = short_belt(1), set()
    for number in (signal.SIGINT, signal.SIGTERM):
        with started(belt) as rig:
            rig.run_until(in_mid_view(belt, 0))
            assert not rig.decisions
            assert rig.process.stop(number) == 0
            assert "Traceback" not in rig.process.output()
            rig.session.processes.clear()
            (decision,) = rig.session.wait(lambda rig=rig: rig.decisions, "the last decision")
        assert decision.chute == belt.parcels[0].chute
        ids.add(decision.id)
    assert len(ids) == 2


def test_changes_of_parameters_neither_lose_nor_repeat_a_parcel(tmp_path):
    def loads():
        return rig.process.output().count("Inference runs on")

    with started(short_belt(2), routes="") as rig:
        assert "no routing table" in rig.node.next_status().message
        rig.run_until(in_mid_view(rig.belt, 0))
        (first,) = (parcel.id for parcel in rig.answers[-1].parcels if parcel.sort_code)
        assert rig.node.set_parameters({"routes": str(rig.routes), "lead_time": 0.25}).successful
        assert loads() == 1
        refusal = rig.node.set_parameters({"routes": str(tmp_path / "no.csv"), "min_score": 1.0})
        assert not refusal.successful
        assert "no.csv" in refusal.reason
        rig.run_until(in_mid_view(rig.belt, 1))
        before = loads()
        assert rig.node.set_parameters({"min_score": 0.45}).successful
        assert loads() == before + 1
        assert_sorted(rig)
    assert rig.decisions[0].id == first


def test_a_table_is_reloaded_with_no_frames_and_a_bad_one_is_named_and_not_used():
    with started(short_belt(1)) as rig:
        rig.routes.write_bytes("segment1,chute\n*,一号口\n".encode("gbk"))
        rig.node.next_status(lambda status: values_of(status)["table_reloads"] == "1")
        rig.routes.write_text("segment1,chute\n902A,1\n902A,2\n")
        status = rig.node.next_status(lambda status: "old table stays" in status.message)
        assert status.level != DiagnosticStatus.OK
        assert "rows 2 and 3" in status.message
        assert "old table stays" in rig.process.output()
        rig.run_until(rig.belt.duration)
        rig.finish()
    assert [decision.chute for decision in rig.decisions] == ["一号口"]


def test_unstamped_best_effort_sensors_and_no_belt_plane():
    with open_rig(short_belt(1, unlabelled=1.0)) as rig:
        rig.has_sensors, plc = False, Camera(rig.session, qos_profile_sensor_data)
        rig.start(belt_plane="")
        plc.advertise("trigger", Bool)
        plc.advertise("belt_speed", Float64)
        rig.session.wait(plc.is_heard, "the node to follow the sensors")
        (front, _), (back, _) = rig.belt.trigger_edges()
        while not rig.decisions and rig.now < rig.belt.duration + 2:
            plc.publish("belt_speed", Float64(data=1.0))
            plc.publish("trigger", Bool(data=front < rig.now < back))
            rig.step()
        (decision,) = rig.decisions
        assert (decision.chute, decision.triggered, decision.has_pose) == ("reject", True, False)
        assert math.isnan(decision.pose.position.x)
        plc.publish("belt_speed", Float64(data=1500.0))
        rig.node.next_status(lambda status: "1500 is ignored" in status.message)


def test_the_shipped_file_holds_defaults():
    content = yaml.safe_load((Path(__file__).parents[2] / "config" / "waybill.yaml").read_text())
    values = content[f"/**/{NODE}"]["ros__parameters"]
    assert WaybillSettings().updated(values) == WaybillSettings()
