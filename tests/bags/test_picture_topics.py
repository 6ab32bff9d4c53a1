"""Which topics a detector of pictures takes from a bag, and what it hears on them."""

import numpy as np
import pytest

from depot_cli.replay.waybill import REPLAYER
from depot_core.bags import types
from depot_core.bags.discovery import TopicChoice, find_topics, unused_sensors
from depot_core.bags.making import make
from depot_core.bags.playback import PlacedFrame, Playback, Rig, SensorReading
from depot_core.bags.reader import open_bag
from depot_core.bags.storage import BagError
from depot_core.node_settings import NodeSettings
from depot_core.settings import DetectorSettings
from recordings import FORMATS, TYPES, write_bag

KIND = REPLAYER.bag_input
HEADER = make.header(make.time(1.0), "camera")
GREY = make.image(HEADER, np.zeros((4, 4), np.uint8), "mono8")
WIDE = make.image(HEADER, np.zeros((4, 4), np.uint16), "mono16")
FLAG, SPEED = make("std_msgs/Bool", data=True), make("std_msgs/Float32", data=1.5)


def found(tmp_path, topics, **chosen):
    path = write_bag(tmp_path / "a", [(name, 1.0, message) for name, message in topics.items()])
    choice = TopicChoice(**chosen)
    with open_bag(path) as bag:
        taken = find_topics(bag, KIND, choice)
        return taken, unused_sensors(bag, KIND, choice, taken)


def test_depth_and_a_nodes_own_picture_are_passed_over(tmp_path):
    others = ("/camera/depth/image_raw", "/camera/infra1/image", "/waybill_sorter/debug_image")
    topics, notes = found(tmp_path, {"/camera/image_raw": WIDE, **dict.fromkeys(others, WIDE)})
    assert (topics.names, notes) == (["/camera/image_raw"], [])


def test_a_sensor_is_known_by_its_name_and_not_by_its_type_alone(tmp_path):
    bag = {"/image": GREY, "/estop": FLAG, "/temperature": SPEED, "/conveyor/speed": SPEED}
    topics, (note,) = found(tmp_path, bag)
    assert topics.sensors == {"/conveyor/speed": "belt_speed"}
    assert "among /estop, give --trigger-topic" in note
    topics, notes = found(tmp_path, bag, sensors={"trigger": "estop", "belt_speed": ""})
    assert (topics.sensors, notes) == ({"/estop": "trigger"}, [])


def test_another_belts_sensors_are_not_taken(tmp_path):
    bag = {"/a/image": GREY, "/b/image": GREY, "/b/trigger": FLAG, "/a/belt_speed": SPEED}
    assert found(tmp_path, bag, frames="/a/image")[0].sensors == {"/a/belt_speed": "belt_speed"}


def test_two_photo_eyes_need_a_choice(tmp_path):
    with pytest.raises(BagError, match=r"/photo_eye_1, /photo_eye_2.*--trigger-topic"):
        found(tmp_path, {"/image": GREY, "/photo_eye_1": FLAG, "/photo_eye_2": FLAG})


def played(path):
    with open_bag(path) as bag:
        topics = find_topics(bag, KIND, TopicChoice())
        events = list(Playback(bag, topics, KIND, Rig(DetectorSettings(), NodeSettings())))
        return [e for e in events if isinstance(e, (PlacedFrame, SensorReading))], bag.problems


@pytest.mark.parametrize("kind", FORMATS)
def test_readings_come_between_the_frames_and_no_calibration_is_needed(tmp_path, kind):
    rows = [("/belt_speed", 0.9, SPEED), ("/image", 1.0, GREY), ("/trigger", 1.1, FLAG)]
    (speed, frame, trigger), _ = played(write_bag(tmp_path / "a", rows, kind))
    assert (speed.name, speed.message.data) == ("belt_speed", 1.5)
    assert (trigger.name, trigger.message.data, trigger.time_ns) == ("trigger", True, 1_100_000_000)
    assert (frame.frame.calibration, frame.situation.placement.warnings) == (None, ())


def test_a_range_of_any_release_is_read_and_a_corrupt_one_is_left_out(tmp_path):
    name = "sensor_msgs/msg/Range"
    humble = make(name, header=HEADER, range=0.25)
    later = make(name, header=HEADER, range=0.5)
    later.variance = 0.0
    contents = [TYPES.serialize_cdr(humble, name), types.later_types().serialize_cdr(later, name)]
    rows = [("/trigger", 1.0, (name, bytes(data))) for data in (*contents, b"\0\1\0\0cut")]
    events, (problem,) = played(write_bag(tmp_path / "a", [*rows, ("/image", 1.0, GREY)]))
    assert [event.message.range for event in events[:-1]] == [0.25, 0.5]
    assert "bad messages on /trigger" in problem
