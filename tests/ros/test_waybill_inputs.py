"""One node for all, which is shown the same label in every way that a camera may send it."""

import itertools
import math

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Range

from belt_rigs import in_mid_view, short_belt
from depot_cli.sort_demo.rig import open_rig
from depot_core.pinhole import Pinhole
from depot_ros import qos
from depot_ros.live.camera import Camera
from depot_ros.messages import make
from real_messages import Messages
from waybill_sorter import belt_messages

WIRE = Messages("rclpy")


class Station:
    def __init__(self, rig):
        self.rig, self.code = rig, rig.belt.parcels[0].codes[0].text
        self.grey = rig.belt.frame(in_mid_view(rig.belt, 0)).pixels
        self.bgr = (self.grey[..., None] * np.array([0.85, 0.95, 1])).astype(np.uint8)
        self.camera, self.start = rig.camera, 100_000

    def plug_in(self, profile=qos.RESULTS):
        self.camera.unplug()
        self.camera = Camera(self.rig.session, profile)

    def answer(self, message, topic="image"):
        def send(header):
            message.header = header
            self.camera.publish(topic, message)

        return self.camera.exchange(send, self.rig.answers)

    def assert_reads(self, message, topic="image"):
        """Time first jumps back, as in a bag's loop, or the label would keep the code it had."""
        known = {parcel.id for answer in self.rig.answers for parcel in answer.parcels}
        self.start -= 60
        stamps = itertools.count(self.start, 0.001)
        self.camera.now = lambda: make.time(next(stamps))
        (parcel,) = (each for each in self.answer(message, topic).parcels if each.seen)
        assert parcel.sort_code == self.code
        assert parcel.id not in known


@pytest.fixture(scope="module")
def running():
    with open_rig(short_belt(1)) as rig:
        rig.has_sensors = False
        rig.start(belt_plane="", camera_timeout=3600.0)
        station = Station(rig)
        rig.camera.now = lambda: make.time(station.start)
        station.answer(WIRE.image(np.zeros_like(station.grey), "mono8"))
        yield station


@pytest.fixture
def station(running):
    running.plug_in()
    return running


def test_every_encoding_gives_the_same_code(station):
    grey, bgr = station.grey, station.bgr
    mosaic = bgr[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = bgr[::2, ::2, 2], bgr[1::2, 1::2, 0]
    luma, chroma = cv2.convertScaleAbs(grey, alpha=219 / 255, beta=16), np.full_like(grey, 128)
    for encoding, pixels in {
        "mono8": grey,
        "mono16": (grey.astype("u2") * 256).astype(">u2"),
        "rgb8": bgr[..., ::-1].copy(),
        "bgra8": cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA),
        "bayer_rggb8": mosaic,
        "yuv422": np.dstack([chroma, luma]),
        "yuv422_yuy2": np.dstack([luma, chroma]),
    }.items():
        station.assert_reads(WIRE.image(pixels, encoding, padding=6))


@pytest.mark.parametrize(("topic", "kind"), [("image", "png"), ("image/compressed", "jpeg")])
def test_compressed_images_on_the_topic_or_below_it(station, topic, kind):
    content = cv2.imencode(f".{kind}", station.bgr)[1].tobytes()
    station.assert_reads(WIRE.compressed(content, f"bgr8; {kind} compressed bgr8"), topic)


def test_a_best_effort_camera_of_three_megapixels_in_colour(station):
    station.plug_in(qos_profile_sensor_data)
    large = np.pad(cv2.resize(station.bgr, (2048, 1316)), ((110, 110), (0, 0), (0, 0)), "edge")
    assert large.shape == (1536, 2048, 3)
    station.assert_reads(make.image(WIRE.header(), large, "bgr8"))


def test_a_bad_frame_and_a_bad_calibration_are_named_and_reading_goes_on(station):
    rig, short = station.rig, WIRE.image(station.grey, "mono8")
    station.assert_reads(short)
    short.header, short.data, answered = station.camera.header(), short.data[:-1], len(rig.answers)
    station.camera.publish("image", short)
    status = rig.node.next_status(lambda status: status.level == DiagnosticStatus.ERROR)
    assert "bytes" in status.message
    assert len(rig.answers) == answered
    station.camera.advertise("camera_info", CameraInfo)
    rig.session.wait(station.camera.is_heard, "the node to subscribe")
    station.camera.publish("camera_info", WIRE.camera_info(Pinhole(1400, 900, 1, 1, 0.5, 0.5)))
    rig.node.next_status()  # Time for the calibration to arrive before the frame.
    station.assert_reads(WIRE.image(station.grey, "mono8"))
    rig.node.next_status(lambda status: "the calibration is not used" in status.message)


@pytest.mark.parametrize(
    ("distance", "is_blocked"),
    [(-math.inf, True), (0.3, True), (0.8, False), (math.inf, False), (math.nan, False)],
)
def test_a_range_is_blocked_by_what_is_nearer_than_its_limit(distance, is_blocked):
    assert belt_messages.is_blocked(Range(range=distance, max_range=0.75)) is is_blocked


@pytest.mark.parametrize(("stamp", "moment"), [(99.9, 99.9), (0, 100), (97, 100), (101, 100)])
def test_a_sensors_stamp_counts_only_on_the_nodes_clock(stamp, moment):
    assert belt_messages.moment(Range(header=WIRE.header(stamp)), 100) == pytest.approx(moment)
