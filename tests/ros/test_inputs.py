import array

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from std_msgs.msg import Header

from depot_core.cloud import OPTICAL_TO_X_FORWARD
from depot_core.message_maker import byte_array
from depot_core.messages import stamp_seconds
from depot_core.pinhole import Pinhole
from depot_core.transforms import rigid_transform
from depot_ros import qos
from depot_ros.live.camera import Camera, camera_info, depth_image
from depot_ros.live.remote import values_of
from depot_ros.messages import make
from real_messages import Messages


def points_of(shot):
    depth = np.where(shot.depth > 0, shot.depth, np.nan)[..., None]
    return np.concatenate([shot.camera.ray_grid() * depth, depth], axis=-1)


def is_error(status):
    return status.level == DiagnosticStatus.ERROR


def test_it_follows_the_cameras_reliability(active):
    def subscribed_as():
        subscriptions = active.session.node.get_subscriptions_info_by_topic("depth")
        return [found.qos_profile.reliability for found in subscriptions]

    for profile in (qos.RESULTS, qos_profile_sensor_data, qos.RESULTS):
        active.camera.unplug()
        active.camera = Camera(active.session, profile)
        active.assert_finds_both(active.ask())
        active.send_until(lambda wanted=profile.reliability: subscribed_as() == [wanted])
    assert subscribed_as() == [ReliabilityPolicy.RELIABLE]
    stamps = [stamp_seconds(answer.header.stamp) for answer in active.answers]
    assert len(stamps) == len(set(stamps))


def test_a_calibration_latched_before_it_started_is_heard(rig):
    latching = Camera(rig.session, qos.LATCHED)
    latching.publish("camera_info", camera_info(latching.header(), rig.shot.camera))
    rig.start(autostart=True).node.wait_until_active()
    answer = rig.ask(lambda header: rig.camera.publish("depth", depth_image(header, rig.pixels)))
    rig.assert_finds_both(answer)


def test_every_form_of_one_view_gives_the_same_pose(active):
    wire, lens, pixels = Messages("rclpy"), active.shot.camera, active.pixels
    metres, holes = (pixels / 1000).astype("f4"), pixels == 0
    pixels[:20], metres[:20], holes[:20] = 0, 0, True
    doubled = Pinhole(1280, 960, 2 * lens.fx, 2 * lens.fy, 2 * lens.cx + 0.5, 2 * lens.cy + 0.5)
    ranges = metres * np.sqrt(1 + (lens.ray_grid() ** 2).sum(axis=-1)).astype("f4")

    def poses_from(image, info=None):
        def send(header):
            image.header = header
            active.camera.publish("camera_info", info or wire.camera_info(lens))
            active.camera.publish("depth", image)

        answer = active.ask(send)
        active.assert_finds_both(answer)
        return active.poses(answer)

    expected = poses_from(wire.image(pixels, "16UC1"))
    found = [
        poses_from(wire.image(np.where(holes, 65535, pixels).astype("u2"), "mono16", padding=6)),
        poses_from(wire.image(pixels.astype(">u2"), "16UC1")),
        poses_from(wire.image(np.where(holes, np.nan, metres).astype("f4"), "32FC1")),
        poses_from(wire.image(np.where(holes, np.inf, metres).astype(">f4"), "32FC1", padding=8)),
        poses_from(wire.image(pixels, "16UC1"), wire.camera_info(doubled)),
        poses_from(wire.image(pixels, "16UC1"), wire.camera_info(doubled, binning=(2, 2))),
    ]
    assert active.node.set_parameters({"depth_is_range": True}).successful
    found.append(poses_from(wire.image(ranges, "32FC1")))
    for poses in found:
        np.testing.assert_allclose(poses, expected, atol=1e-3)


@pytest.mark.parametrize("topic", ["depth", "depth/compressedDepth"])
def test_compressed_depth(rig, topic):
    png = cv2.imencode(".png", rig.pixels)[1].tobytes()

    def send(header):
        rig.camera.publish("camera_info", camera_info(header, rig.shot.camera))
        data = byte_array(bytes(12) + png)
        image = CompressedImage(header=header, format="16UC1; compressedDepth png", data=data)
        rig.camera.publish(topic, image)

    rig.start(autostart=True)
    rig.assert_finds_both(rig.ask(send))


def test_remapped_topics_are_followed(rig):
    rig.start("-r", "depth:=tof/depth", "-r", "camera_info:=tof/info", autostart=True)

    def send(header):
        rig.camera.publish("tof/info", camera_info(header, rig.shot.camera))
        rig.camera.publish("tof/depth", depth_image(header, rig.pixels))

    def is_reliable():
        found = rig.session.node.get_subscriptions_info_by_topic("tof/depth")
        return [each.qos_profile.reliability for each in found] == [ReliabilityPolicy.RELIABLE]

    rig.assert_finds_both(rig.ask(send))
    rig.send_until(is_reliable, send)


def test_an_unorganized_cloud_needs_no_calibration(active):
    points = points_of(active.shot).reshape(-1, 3)
    answer = active.ask(lambda header: active.camera.publish("points", make.cloud(header, points)))
    active.assert_finds_both(answer)


def test_an_x_forward_cloud_gets_pose_and_covariance_in_its_own_axes(active):
    def ask_with(points):
        return active.ask(
            lambda header: active.camera.publish("points", make.cloud(header, points))
        )

    optical = ask_with(points_of(active.shot))
    forward = ask_with(points_of(active.shot) @ OPTICAL_TO_X_FORWARD.T)
    active.assert_finds_both(forward, rigid_transform(OPTICAL_TO_X_FORWARD, np.zeros(3)))
    variances = np.diag(optical.pallets[0].pose.covariance.reshape(6, 6))
    turned = np.diag(forward.pallets[0].pose.covariance.reshape(6, 6))
    np.testing.assert_allclose(turned, variances[[2, 0, 1, 5, 3, 4]], rtol=0.01)


def test_a_camera_that_sends_images_and_clouds_is_read_once(active):
    points = points_of(active.shot)[::8, ::8]

    def send_both(header):
        active.send_view(header)
        cloud_header = active.camera.header()
        cloud_header.frame_id = "cloud"
        active.session.spin(0.05)
        active.camera.publish("points", make.cloud(cloud_header, points))

    active.ask(lambda header: active.camera.publish("points", make.cloud(header, points)))
    active.ask()
    active.answers.clear()
    active.send_until(lambda: len(active.answers) >= 10, send_both)
    from_clouds = [answer for answer in active.answers if answer.header.frame_id == "cloud"]
    assert len(from_clouds) <= 1  # One may slip in when a loaded machine stalls the images.


def cut_short(image, _):
    image.data = image.data[:1000]


def short_of_a_row(image, _):
    image.step = image.width


def centred_in_fractions(_, info):
    info.k[[2, 5]] = 0.5


def in_colour(image, _):
    image.encoding = "rgb8"


def uncalibrated(_, info):
    info.k = np.zeros(9)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (cut_short, "1000 bytes"),
        (short_of_a_row, "row step"),
        (centred_in_fractions, "not fractions"),
        (in_colour, "rgb8"),
        (uncalibrated, "not calibrated"),
    ],
)
def test_a_bad_frame_is_named_and_the_next_one_works(active, spoil, cause):
    def send_bad(header):
        image, info = depth_image(header, active.pixels), camera_info(header, active.shot.camera)
        spoil(image, info)
        active.camera.publish("camera_info", info)
        active.camera.publish("depth", image)

    assert is_error(active.status_while(send_bad, lambda status: cause in status.message))
    assert not active.answers
    active.assert_finds_both(active.ask())
    status = active.status_while(active.send_view, lambda status: not is_error(status))
    assert cause in values_of(status)["last_error"]
    assert int(values_of(status)["frames_failed"]) > 0
    assert "Traceback" not in active.process.output()


def test_missing_calibration_is_named(active):
    def send(header):
        active.camera.publish("depth", depth_image(header, active.pixels))

    status = active.status_while(send, lambda status: "no calibration" in status.message)
    assert is_error(status)
    assert f"{active.session.namespace}/camera_info" in status.message


def test_a_burst_makes_drops_and_no_queue_and_every_drop_is_counted(active):
    def settled_counts():
        values = values_of(active.node.next_status())
        return np.array([int(values[f"frames_{name}"]) for name in ("processed", "dropped")])

    def subscribed_once():
        found = active.session.node.get_subscriptions_info_by_topic("depth")
        return [each.qos_profile.reliability for each in found] == [ReliabilityPolicy.RELIABLE]

    def burst(frames):
        for _ in range(frames):
            image.header = active.camera.header()
            active.camera.publish("depth", image)
        active.session.wait(lambda: active.answers[-1].header == image.header, "the last frame")

    active.send_until(subscribed_once)
    image = depth_image(active.ask().header, active.pixels)
    burst(1)
    before = settled_counts()
    burst(300)
    processed, dropped = settled_counts() - before
    assert processed < 300
    if not hasattr(Subscription, "CallbackType"):
        pytest.skip("Humble does not number messages, so what DDS drops cannot be counted")
    assert processed + dropped == 300


def test_large_messages_are_not_checked_byte_by_byte(monkeypatch, shot):
    """Any `data` but an array.array is, which takes longer than the pipeline."""
    assigned = []
    for kind in (Image, PointCloud2):
        monkeypatch.setattr(
            kind, "data", property(fset=lambda _, data: assigned.append(type(data)))
        )
    make.image(Header(), np.zeros((4, 4, 3), np.uint8), "bgr8")
    make.cloud(Header(), points_of(shot))
    assert assigned == [array.array, array.array]
