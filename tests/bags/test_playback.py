import cv2
import numpy as np
import pytest

from depot_core.bags.discovery import CameraTopics, TopicChoice, find_topics
from depot_core.bags.inputs import DEPTH
from depot_core.bags.making import make
from depot_core.bags.playback import BadFrame, PlacedFrame, Playback, Rig, Transforms
from depot_core.bags.reader import open_bag
from depot_core.bags.storage import BagError
from depot_core.calibration import Calibration
from depot_core.frame_names import FramePool
from depot_core.mount import Mount
from depot_core.node_settings import NodeSettings
from depot_core.pinhole import Pinhole
from depot_core.settings import DepthSettings
from depot_core.transforms import rigid_transform
from real_messages import Messages
from recordings import FORMATS, write_bag

CAMERA = Pinhole(64, 48, 60, 60, 31.5, 23.5)
WALL = np.full((48, 64), 2000, np.uint16)
LOOKING_AHEAD = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], float)
CORRUPT = ("sensor_msgs/msg/Image", b"\0\1\0\0 garbage")


def header(stamp=1.0, frame_id="optical"):
    return make.header(make.time(stamp), frame_id)


def depth(stamp=1.0, frame_id="optical", encoding="16UC1"):
    return make.image(header(stamp, frame_id), WALL, encoding)


def compressed():
    content = bytes(12) + cv2.imencode(".png", WALL)[1].tobytes()
    fields = {"format": "16UC1; compressedDepth", "data": np.frombuffer(content, np.uint8)}
    return make("sensor_msgs/CompressedImage", header=header(), **fields)


def cloud(frame_id="optical"):
    return make.cloud(header(1.0, frame_id), 2 * np.dstack([CAMERA.ray_grid(), np.ones((48, 64))]))


def colour():
    return make.image(header(1.0, "colour"), np.zeros((4, 4, 3), np.uint8), "rgb8")


def info(frame_id="optical", camera=CAMERA):
    message = Messages("rosbags").camera_info(camera)
    message.header = header(1.0, frame_id)
    return message


def tf(stamp=1.0, x=0.0, parent="odom", child="base_link", turn=None):
    pose = rigid_transform(np.eye(3) if turn is None else turn, (x, 0, 0))
    transform = make.transform(header(stamp, parent), child, pose)
    return make("tf2_msgs/TFMessage", transforms=[transform])


def mounted():
    return tf(0.0, 0.5, "base_link", "optical", LOOKING_AHEAD)


def found(tmp_path, topics, **choice):
    path = write_bag(tmp_path / "a", [(name, 1.0, message) for name, message in topics.items()])
    with open_bag(path) as bag:
        return find_topics(bag, DEPTH, TopicChoice(**choice))


def played(tmp_path, messages, kind="mcap", wanted=(PlacedFrame, BadFrame), **rig):
    with open_bag(write_bag(tmp_path / "a", messages, kind)) as bag:
        topics = find_topics(bag, DEPTH, TopicChoice())
        events = Playback(bag, topics, DEPTH, Rig(DepthSettings(), NodeSettings(), **rig))
        return [event for event in events if isinstance(event, wanted)], bag.problems


def camera_x(event):
    placement = event.situation.placement
    return placement.optical_to_anchor[0, 3] if placement.anchor == "odom" else None


def test_a_realsense_bag_needs_no_choice(tmp_path):
    topics = {
        "/camera/color/image_raw": colour(),
        "/camera/color/camera_info": info("colour"),
        "/camera/infra1/image_rect_raw": depth(encoding="mono16"),
        "/camera/depth/image_rect_raw": depth(),
        "/camera/depth/image_rect_raw/compressedDepth": compressed(),
        "/camera/depth/camera_info": info(),
        "/camera/depth/color/points": cloud(),
        "/pallet_perception/load_points": cloud(),
        "/tf": tf(),
    }
    assert found(tmp_path, topics) == CameraTopics(
        "/camera/depth/image_rect_raw", "/camera/depth/camera_info", "/tf", None
    )


def test_the_cloud_is_taken_when_the_image_has_no_calibration(tmp_path):
    topics = {"/tof/distance": depth(), "/tof/amplitude": depth(), "/tof/cloud": cloud()}
    assert found(tmp_path, topics).frames == "/tof/cloud"
    assert found(tmp_path, topics, has_calibration_file=True).frames == "/tof/distance"


def test_another_cameras_calibration_is_never_taken(tmp_path):
    topics = {"/tof/depth": depth(), "/rgb/camera_info": info("colour")}
    assert found(tmp_path, topics).camera_info is None
    assert found(tmp_path, topics, camera_info="rgb/camera_info").camera_info == "/rgb/camera_info"


def test_two_robots_need_a_choice_and_then_share_nothing(tmp_path):
    topics = {"/tf": tf(), "/a/tof/camera_info": info()}
    for robot in "ab":
        topics.update({f"/{robot}/tof/depth": depth(), f"/{robot}/tf": tf()})
    with pytest.raises(BagError, match=r"\(/a/tof/depth, /b/tof/depth\); choose with --topic"):
        found(tmp_path, topics)
    chosen = found(tmp_path, topics, frames="/b/tof/depth")
    assert chosen == CameraTopics("/b/tof/depth", None, "/b/tf", None)
    assert found(tmp_path, topics, frames="/b/tof/depth", tf_namespace="/").tf == "/tf"


@pytest.mark.parametrize(
    ("choice", "complaint"),
    [
        ({}, "no topic holds depth; choose one of /image with --topic"),
        ({"frames": "/tf"}, "/tf is a tf2_msgs/msg/TFMessage; the topics that could serve: /image"),
        ({"frames": "/dpeth"}, "no message on /dpeth"),
        ({"frames": "/image", "tf_namespace": "b"}, "no TF in 'b'; its TF topics: /tf"),
    ],
)
def test_a_wrong_choice_names_what_there_is(tmp_path, choice, complaint):
    with pytest.raises(BagError, match=complaint):
        found(tmp_path, {"/image": colour(), "/tf": tf()}, **choice)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("message", [depth, compressed, cloud])
def test_each_form_gives_the_frame_though_its_calibration_and_mount_come_late(
    tmp_path, kind, message
):
    messages = [
        ("/tf", 1.0, tf(1.0, 3.0)),
        ("/tof/depth", 1.0, message()),
        ("/tof/camera_info", 5.0, info()),
        ("/tf_static", 9.0, mounted()),
    ]
    (event,), problems = played(tmp_path, messages, kind)
    np.testing.assert_allclose(event.frame.depth, 2.0)
    np.testing.assert_allclose(event.frame.up, (0, -1, 0), atol=1e-9)
    assert (camera_x(event), problems) == (pytest.approx(3.5), [])


def test_a_frame_waits_for_its_transform_but_only_for_the_timeout(tmp_path):
    messages = [
        ("/tf_static", 100.0, mounted()),
        ("/tf", 100.00, tf(1.00, 0.0)),
        ("/depth", 100.01, depth(1.01)),
        ("/tf", 100.05, tf(1.02, 2.0)),
        ("/depth", 100.06, depth(1.03)),
        ("/tf", 100.12, tf(1.04, 4.0)),
        ("/depth", 100.13, depth(1.05)),
    ]
    events, _ = played(tmp_path, messages, calibration=Calibration(CAMERA))
    assert [camera_x(event) for event in events] == [pytest.approx(1.5), None, None]
    assert [event.time_ns for event in events] == [
        100_050_000_000,
        100_110_000_000,
        100_180_000_000,
    ]
    assert [event.situation.now for event in events] == pytest.approx([1.02, 1.08, 1.10])


def test_a_bag_that_loops_is_placed_again(tmp_path):
    messages = [("/tf_static", 0.0, mounted()), ("/camera_info", 0.0, info())]
    for at, stamp in enumerate([20.0, 21.0, 1.0, 2.0]):
        messages += [("/depth", at, depth(stamp)), ("/tf", at, tf(stamp, stamp))]
    events, _ = played(tmp_path, messages)
    assert [camera_x(event) for event in events] == pytest.approx([20.5, 21.5, 1.5, 2.5])
    assert [event.situation.now for event in events] == pytest.approx([20, 21, 1, 2])


def test_bad_messages_are_named_and_the_rest_go_on(tmp_path):
    short = depth(2.0)
    short.data = short.data[:100]
    messages = [
        ("/depth", 1.0, CORRUPT),
        ("/depth", 2.0, short),
        ("/tf", 2.5, tf(2.5, np.nan)),
        ("/tf", 2.6, ("tf2_msgs/msg/TFMessage", CORRUPT[1])),
        ("/depth", 3.0, depth(3.0)),
        ("/camera_info", 3.0, info()),
        ("/camera_info", 3.5, info(camera=Pinhole(64, 48, 0, 0, 0, 0))),
        ("/depth", 4.0, depth(4.0)),
    ]
    (corrupt, cut, good, uncalibrated), problems = played(tmp_path, messages)
    assert "not a whole sensor_msgs/msg/Image" in str(corrupt.error)
    assert (cut.stamp, "the data has 100 bytes" in str(cut.error)) == (2.0, True)
    assert good.frame.stamp == 3.0
    assert isinstance(uncalibrated, BadFrame)
    assert ["finite" in problems[0], "not a whole tf2_msgs" in problems[1]] == [True, True]


def test_a_mount_replaces_the_recorded_one_and_a_live_nodes_frames_are_left_out(tmp_path):
    messages = [
        ("/tf", 1.0, tf(1.0, 3.0)),
        ("/tf", 1.0, tf(1.0, child="pallet_0")),
        ("/tf_static", 1.0, mounted()),
        ("/points", 1.0, cloud()),
    ]
    mount = Mount("base_link", "optical", rigid_transform(LOOKING_AHEAD, (0.7, 0, 0)))
    wanted = (PlacedFrame, Transforms)
    (*moves, frame), _ = played(
        tmp_path, messages, wanted=wanted, mount=mount, own_frames=FramePool("pallet")
    )
    assert camera_x(frame) == pytest.approx(3.7)
    children = {step.child_frame_id for event in moves for step in event.transforms}
    assert children == {"base_link", "optical"}


def test_a_mount_carries_the_cameras_own_frames_and_another_cameras_is_refused(tmp_path):
    lens = tf(0.0, 0.1, "camera_link", "optical", LOOKING_AHEAD)
    messages = [("/tf", 1.0, tf()), ("/tf_static", 1.0, lens), ("/points", 1.0, cloud())]
    pose = rigid_transform(np.eye(3), (0.7, 0, 0))
    (frame,), _ = played(tmp_path, messages, mount=Mount("base_link", "camera_link", pose))
    assert camera_x(frame) == pytest.approx(0.8)
    (frame,), _ = played(tmp_path, messages, mount=Mount("base_link", "rear_link", pose))
    assert str(frame.error) == "the mount is that of 'rear_link', which 'optical' is not on"
