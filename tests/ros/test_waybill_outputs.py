"""One run of a belt, and everything that the node says of it."""

from types import SimpleNamespace

import numpy as np
import pytest
from bond.msg import Status
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, LabelInfo
from visualization_msgs.msg import MarkerArray

from belt_rigs import short_belt
from depot_cli.sort_demo.rig import NODE, decision_in, open_rig
from depot_core.messages import stamp_seconds
from depot_core.transforms import matrix_of, rigid_transform
from depot_ros import qos
from depot_ros.live.remote import values_of
from depot_ros.messages import bgr_pixels

REJECT_CHUTE = "异常口"
CAMERA_IN_ODOM = rigid_transform(np.array([[0, 1.0, 0], [1, 0, 0], [0, 0, -1]]), (5, 2, 2))


def has_every_kind(belt):
    routed = [parcel.codes[0].text for parcel in belt.parcels if parcel.chute]
    counts = sorted(len(parcel.codes) for parcel in belt.parcels)
    return counts == [0, 1, 1, 2] and not "".join(routed).isascii()


@pytest.fixture(scope="module")
def run():
    with open_rig(short_belt(4, has_every_kind, unlabelled=0.25, relabelled=0.25)) as rig:
        heard = SimpleNamespace(
            rig=rig,
            transforms=rig.session.listen(TFMessage, "tf"),
            beats=rig.session.listen(Status, "bond"),
            classes=rig.session.listen(LabelInfo, f"{NODE}/label_info", qos.LATCHED),
            detections=rig.node.listen(Detection2DArray, "detections"),
            markers=rig.node.listen(MarkerArray, "markers"),
            pictures=rig.node.listen(Image, "debug_image"),
        )
        rig.camera.send_pose(rig.camera.header(), "odom", CAMERA_IN_ODOM, "tf_static")
        rig.start(reject_chute=REJECT_CHUTE, tf_prefix="line1_")
        rig.run_until(rig.belt.duration)
        heard.score, heard.figures = rig.finish(), values_of(rig.node.next_status())
    return heard


def at(messages, stamp):
    return next(message for message in messages if message.header.stamp == stamp)


def test_each_parcel_is_decided_once_and_before_the_line(run):
    verdicts, late, strays = list(run.score.verdicts.values()), run.score.late, run.score.strays
    assert (verdicts, late, strays, len(run.score.deadline_errors)) == (["right"] * 4, 0, 0, 4)
    errors = np.abs(run.score.deadline_errors)
    assert np.median(errors) < 0.01
    assert errors.max() < 0.1
    assert (run.figures["parcels_routed"], run.figures["parcels_rejected"]) == ("2", "2")


def test_rejects_have_their_reason_and_chinese_text_survives(run):
    rejects = {each.reason: each for each in run.rig.decisions if each.chute == REJECT_CHUTE}
    assert rejects.keys() == {"no_label", "conflicting_codes"}
    assert not any(each.sort_code or each.segments for each in rejects.values())
    assert (rejects["no_label"].tf_frame, rejects["no_label"].sightings) == ("", 0)
    read = {(each.sort_code, *each.segments) for each in run.rig.decisions if not each.reason}
    codes = [parcel.codes[0] for parcel in run.rig.belt.parcels if parcel.chute]
    assert read == {(code.text, *code.segments) for code in codes}


def test_a_decision_names_the_frame_that_holds_its_pose(run):
    routed = [message for message in run.rig.decisions if not message.reason]
    steps = [step for message in run.transforms for step in message.transforms]
    assert routed
    for message in routed:
        assert message.header.frame_id == run.rig.camera.frame_id
        assert message.tf_frame.startswith("line1_parcel_")
        listed = {parcel.id: parcel for parcel in at(run.rig.answers, message.header.stamp).parcels}
        assert listed[message.id].tf_frame == message.tf_frame
        own = [step for step in steps if step.child_frame_id == message.tf_frame]
        step, motion = at(own, message.header.stamp), decision_in(message).motion
        assert step.header.frame_id == "odom"
        in_odom = matrix_of(step.transform.translation, step.transform.rotation)
        np.testing.assert_allclose(in_odom, CAMERA_IN_ODOM @ motion.pose, atol=0.005)
        np.testing.assert_allclose(motion.velocity, (1, 0, 0), atol=0.05)
        # It stops once the parcel has crossed the line.
        assert stamp_seconds(own[-1].header.stamp) < stamp_seconds(message.deadline) + 0.3


def test_detections_are_the_labels_turned_boxes_under_their_parcels_ids(run):
    belt, checked = run.rig.belt, 0
    assert not run.detections[0].detections
    assert not run.detections[-1].detections
    for message in run.detections:
        listed = {each.id: each for each in at(run.rig.answers, message.header.stamp).parcels}
        truths = [label for _, label in belt.labels(stamp_seconds(message.header.stamp))]
        for found in message.detections:
            centre, parcel = found.bbox.center, listed.get(found.id)
            assert found.results[0].hypothesis.class_id == "waybill"
            if parcel and parcel.sort_code and abs(centre.position.x - 700) < 250:
                (truth,) = (each for each in truths if each.code.text == parcel.sort_code)
                assert truth.box.contains(centre.position.x, centre.position.y)
                assert np.cos(centre.theta - truth.box.angle) > 0.98
                checked += 1
    assert checked >= 4


def test_markers_and_the_debug_image_show_parcels_and_then_none(run):
    groups = [{marker.ns for marker in array.markers} - {""} for array in run.markers]
    assert {"labels", "velocities", "routes", "line"} in groups
    assert groups[-2:] == [{"line"}, set()]
    assert all(marker.text.isascii() for array in run.markers for marker in array.markers)
    colourful = [np.ptp(bgr_pixels(picture)[::4, ::4], axis=2).max() for picture in run.pictures]
    assert max(colourful) > 100 > colourful[-1]


def test_it_describes_itself_and_beats(run):
    assert [entry.class_name for entry in run.classes[0].class_map] == ["waybill"]
    assert {beat.id for beat in run.beats} == {NODE}
    assert run.beats[0].active
    assert not run.beats[-1].active
