import dataclasses
import itertools
from functools import partial

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from depot_core.calibration import Calibration
from depot_core.cloud import OPTICAL_TO_X_FORWARD
from depot_core.depth_input import frame_from_array
from depot_core.frame_names import POOL_SIZE, FramePool
from depot_core.transforms import matrix_of, rigid_transform
from depot_ros.live.camera import Camera, millimetres
from pallet_perception.pipeline import PalletPipeline
from pallet_perception.settings import PalletSettings
from pallet_scenes import room, view

OPTICAL_TO_BODY = rigid_transform(OPTICAL_TO_X_FORWARD, np.zeros(3))


class PalletFrames:
    """The pallets' transforms, as they come on the robot's own /tf."""

    def __init__(self, rig):
        self._rig = rig
        self._inbox = rig.session.listen(TFMessage, "tf")

    def all(self):
        transforms = (each for message in self._inbox for each in message.transforms)
        return [each for each in transforms if each.child_frame_id.startswith("pallet_")]

    def next_in(self, parent, send):
        """The 4x4 pose of the next pallet that hangs from `parent`."""

        def found():
            return [each for each in self.all() if each.header.frame_id == parent]

        self._rig.session.spin(0.2)
        self._inbox.clear()
        self._rig.send_until(found, send)
        step = found()[0].transform
        return matrix_of(step.translation, step.rotation)


def shifted(pose, metres):
    return rigid_transform(np.eye(3), np.array([metres, 0, 0])) @ pose


def test_frames_hang_from_the_camera_until_there_is_a_fixed_frame(active):
    frames = PalletFrames(active)
    active.assert_true_pose(frames.next_in(active.camera.frame_id, active.send_view))
    in_odom = frames.next_in("odom", active.send_view_with_odometry)
    active.assert_true_pose(in_odom, active.shot.camera_pose)
    assert [pallet.tf_frame for pallet in active.ask().pallets] == ["pallet_0", "pallet_1"]


def test_the_transform_is_the_one_at_the_images_stamp_even_if_it_comes_late(rig):
    rig.start(autostart=True, tf_timeout=1.0)
    rig.camera.now = (Time(sec=second) for second in itertools.count(100, 2)).__next__

    def send(header):
        before, after = (type(header)(frame_id=header.frame_id) for _ in range(2))
        before.stamp, after.stamp = Time(sec=header.stamp.sec - 1), Time(sec=header.stamp.sec + 1)
        # Odometry swings a metre to either side, and is right only at the images' stamps.
        swing = 1 if header.stamp.sec % 4 else -1
        rig.camera.send_pose(before, "odom", shifted(rig.shot.camera_pose, swing))
        rig.send_view(header)
        rig.session.spin(0.05)
        rig.camera.send_pose(after, "odom", shifted(rig.shot.camera_pose, -swing))

    rig.assert_true_pose(PalletFrames(rig).next_in("odom", send), rig.shot.camera_pose)


def test_odometry_that_stops_is_named(active):
    frames = PalletFrames(active)
    frames.next_in("odom", active.send_view_with_odometry)
    status = active.status_while(active.send_view, lambda status: "'odom'" in status.message)
    assert status.level == DiagnosticStatus.WARN
    active.assert_true_pose(frames.next_in(active.camera.frame_id, active.send_view))


def test_the_mounting_gives_the_pipeline_its_up_direction(active):
    settings = PalletSettings()
    frame = frame_from_array(active.pixels, Calibration(active.shot.camera), settings)
    pipeline = PalletPipeline(settings)
    unaided, aided = (
        pipeline.process(dataclasses.replace(frame, up=up)).pallets[0].rotation
        for up in (None, active.shot.up)
    )
    assert not np.allclose(unaided, aided, atol=1e-5)
    camera = active.camera
    camera.send_pose(camera.header(), "base_link", active.shot.camera_pose, "tf_static")
    active.send_until(
        lambda: (
            active.answers
            and np.allclose(active.poses(active.answers[-1])[0, :3, :3], aided, atol=1e-6)
        )
    )


@pytest.mark.parametrize("has_odometry", [False, True])
def test_frames_and_markers_stop_when_the_pallets_leave_the_view(active, has_odometry):
    frames, markers = PalletFrames(active), active.node.listen(MarkerArray, "markers")
    send = active.send_view_with_odometry if has_odometry else active.send_view
    frames.next_in("odom" if has_odometry else active.camera.frame_id, send)
    active.send_until(lambda: markers and len(markers[-1].markers) > 1, send)
    pallets, active.pixels = active.pixels, np.full_like(active.pixels, 5000)
    empty = [active.ask(send).header.stamp for _ in range(3)]
    active.session.wait(lambda: len(markers[-1].markers) == 1, "the markers to go")
    active.pixels = pallets
    last = active.ask(send).header.stamp
    active.session.wait(lambda: frames.all()[-1].header.stamp == last, "the frames to return")
    assert not [each for each in frames.all() if each.header.stamp in empty]


def test_the_axes_of_a_still_pallet_seen_head_on_never_flip(active):
    frames, world = PalletFrames(active), room()
    # The pallet then heads at half a turn, where an angle wraps and a quaternion changes sign.
    half_turn = rigid_transform(np.diag([-1.0, -1.0, 1.0]), np.zeros(3))
    for seed in range(20):
        active.shot = shot = view(world, seed=seed)
        active.pixels = millimetres(shot.depth)
        send = partial(active.send_view_with_odometry, pose=half_turn @ shot.camera_pose)
        (in_camera,) = active.poses(active.ask(send))
        active.assert_true_pose(in_camera)
    in_odom = [each.transform for each in frames.all() if each.header.frame_id == "odom"]
    assert len(in_odom) >= 10
    for step in in_odom:
        np.testing.assert_allclose(matrix_of(step.translation, step.rotation), half_turn, atol=0.05)


def test_an_image_stamped_with_the_body_frame_is_named_and_placed_right(active):
    active.camera.frame_id = "camera"

    def send(header):
        active.send_view_with_odometry(header, active.shot.camera_pose @ OPTICAL_TO_BODY.T)

    status = active.status_while(send, lambda status: "body frame" in status.message)
    assert status.level == DiagnosticStatus.WARN
    assert "'camera'" in status.message
    active.assert_finds_both(active.ask(send), OPTICAL_TO_BODY)
    active.assert_true_pose(PalletFrames(active).next_in("odom", send), active.shot.camera_pose)


def test_with_no_tf_a_body_frame_is_known_by_its_name(active):
    active.camera.frame_id = "camera_link"
    status = active.status_while(active.send_view, lambda status: "body frame" in status.message)
    assert status.level == DiagnosticStatus.WARN


def test_a_bag_that_loops_under_a_fast_clock_resets_the_transforms(rig):
    rig.start(autostart=True, use_sim_time=True)
    frames, player = PalletFrames(rig), Camera(rig.session, qos_profile_sensor_data)
    now = [0]

    def stamp():
        return Time(sec=now[0] // 1000, nanosec=now[0] % 1000 * 10**6)

    def tick():
        now[0] += 1
        player.publish("/clock", Clock(clock=stamp()))

    rig.camera.now = stamp
    rig.session.node.create_timer(0.001, tick)
    for start_second, offset in ((500, 0.0), (100, 2.0)):
        now[0], pose = 1000 * start_second, shifted(rig.shot.camera_pose, offset)

        def send(header, pose=pose):
            rig.send_view_with_odometry(header, pose)

        rig.ask(send)
        rig.assert_true_pose(frames.next_in("odom", send), pose)


def test_tf2_can_look_a_pallet_up(active):
    tf2_ros = pytest.importorskip("tf2_ros", reason="tf2_ros comes only with a ROS install")
    frames, buffer = PalletFrames(active), tf2_ros.Buffer()
    frames.next_in("odom", active.send_view_with_odometry)
    for transform in frames.all():
        buffer.set_transform(transform, "test")
    step = buffer.lookup_transform("odom", "pallet_0", tf2_ros.Time()).transform
    pose = matrix_of(step.translation, step.rotation)
    active.assert_true_pose(pose, active.shot.camera_pose)


def test_frame_names_are_bounded():
    pool = FramePool("pallet")
    assert len({pool.name(slot) for slot in range(1000)} - {""}) == POOL_SIZE
