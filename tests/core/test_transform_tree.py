import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depot_core.transforms import (
    ExtrapolationError,
    TransformError,
    TransformTree,
    matrix_from_quaternion,
    quaternion_from_matrix,
)
from depth_samples import seeded
from real_messages import Messages, with_each_library

QUATERNIONS = (
    st.tuples(*[st.floats(-1, 1)] * 4)
    .filter(lambda q: np.linalg.norm(q) > 0.1)
    .map(lambda q: np.array(q) / np.linalg.norm(q))
)


def yaw(degrees):
    return (0, 0, math.sin(math.radians(degrees / 2)), math.cos(math.radians(degrees / 2)))


def driving_robot(messages):
    tree = TransformTree()
    tree.add(messages.transform("odom", "base", 10, (0, 0, 0), yaw(160)), static=False)
    tree.add(messages.transform("odom", "base", 11, (2, 0, 0), yaw(-160)), static=False)
    tree.add(messages.transform("/base", "camera", 0, (1, 0, 0.5)), static=True)
    tree.add(messages.transform("base", "forks", 0, (0, 1, 0), yaw(90)), static=True)
    return tree


@seeded
@given(QUATERNIONS)
def test_quaternions_survive_a_round_trip(xyzw):
    again = quaternion_from_matrix(matrix_from_quaternion(xyzw))
    assert abs(again @ xyzw) == pytest.approx(1)
    assert again[3] >= 0


def test_quaternions_are_in_ros_order():
    np.testing.assert_allclose(matrix_from_quaternion(yaw(90)) @ (1, 0, 0), (0, 1, 0), atol=1e-12)


@with_each_library
def test_interpolation_takes_the_short_arc_at_constant_speed(messages):
    matrix = driving_robot(messages).lookup("odom", "camera", 10.25)
    heading = math.radians(170)
    np.testing.assert_allclose(matrix[:3, 3], (0.5 + math.cos(heading), math.sin(heading), 0.5))
    np.testing.assert_allclose(quaternion_from_matrix(matrix), yaw(170), atol=1e-12)


@with_each_library
def test_siblings_need_no_odometry_at_that_time(messages):
    matrix = driving_robot(messages).lookup("forks", "camera", 500.0)
    np.testing.assert_allclose(matrix[:3, 3], (-1, -1, 0.5))


@with_each_library
def test_no_stamp_means_the_latest(messages):
    tree = driving_robot(messages)
    np.testing.assert_array_equal(
        tree.lookup("odom", "base", None), tree.lookup("odom", "base", 11)
    )


@with_each_library
@pytest.mark.parametrize("stamp", [9.99, 11.01])
def test_it_never_extrapolates(messages, stamp):
    with pytest.raises(ExtrapolationError, match=r"from 10\.000 to 11\.000"):
        driving_robot(messages).lookup("odom", "camera", stamp)


@with_each_library
def test_time_going_back_forgets_that_links_past(messages):
    tree = driving_robot(messages)
    tree.add(messages.transform("odom", "base", 10.8, (5, 0, 0)), static=False)
    assert (tree.restarts, tree.latest_stamp("odom", "camera")) == (0, 11)
    assert tree.lookup("odom", "base", 10.8)[0, 3] == 5
    tree.add(messages.transform("odom", "base", 3), static=False)
    assert (tree.restarts, tree.latest_stamp("odom", "camera")) == (1, 3)
    assert tree.lookup("base", "camera", 0)[0, 3] == 1
    assert tree.latest_stamp("base", "camera") is None


@with_each_library
@pytest.mark.parametrize("limits", [{"history_seconds": 4}, {"max_samples": 5}])
def test_history_is_bounded(messages, limits):
    tree = TransformTree(**limits)
    for stamp in range(20):
        tree.add(messages.transform("odom", "base", stamp), static=False)
    with pytest.raises(ExtrapolationError, match=r"from 15\.000 to 19\.000"):
        tree.lookup("odom", "base", 14)


@with_each_library
def test_invalid_transforms_and_loops_are_named(messages):
    tree = driving_robot(messages)
    with pytest.raises(TransformError, match="unit quaternion"):
        tree.add(messages.transform("a", "b", 0, xyzw=(0, 0, 0, 0)), static=True)
    with pytest.raises(TransformError, match="two frames"):
        tree.add(messages.transform("a", "a", 0), static=True)
    tree.add(messages.transform("camera", "odom", 0), static=True)
    with pytest.raises(TransformError, match="loop"):
        tree.lookup("odom", "camera", 10)


def random_quaternion(rng):
    xyzw = rng.normal(size=4)
    return xyzw / np.linalg.norm(xyzw)


def test_rotations_agree_with_tf_transformations():
    reason = "tf_transformations comes only with a ROS install"
    tf_transformations = pytest.importorskip("tf_transformations", reason=reason)
    rng = np.random.default_rng(0)
    for xyzw in (random_quaternion(rng) for _ in range(20)):
        theirs = tf_transformations.quaternion_matrix(xyzw)
        np.testing.assert_allclose(matrix_from_quaternion(xyzw), theirs[:3, :3], atol=1e-12)
        agreement = quaternion_from_matrix(theirs) @ tf_transformations.quaternion_from_matrix(
            theirs
        )
        assert abs(agreement) == pytest.approx(1)


def test_look_up_agrees_with_tf2():
    tf2_ros = pytest.importorskip("tf2_ros", reason="tf2_ros comes only with a ROS install")
    from rclpy.time import Time

    rng, messages = np.random.default_rng(0), Messages("rclpy")
    ours, theirs = TransformTree(), tf2_ros.Buffer()
    for parent, child in (("odom", "base"), ("base", "camera"), ("odom", "pallet")):
        for stamp in range(1, 6):
            pose = rng.normal(size=3), random_quaternion(rng)
            message = messages.transform(parent, child, stamp, *pose)
            ours.add(message, static=False)
            theirs.set_transform(message, "test")
    for stamp in rng.uniform(1, 5, 20):
        time = Time(nanoseconds=round(stamp * 1e9))
        expected = theirs.lookup_transform("pallet", "camera", time).transform
        shift, turn = expected.translation, expected.rotation
        matrix = ours.lookup("pallet", "camera", stamp)
        np.testing.assert_allclose(matrix[:3, 3], (shift.x, shift.y, shift.z), atol=1e-6)
        rotation = matrix_from_quaternion((turn.x, turn.y, turn.z, turn.w))
        np.testing.assert_allclose(matrix[:3, :3], rotation, atol=1e-6)
