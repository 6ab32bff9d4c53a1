"""Arrays as standard messages. Fields get plain floats, since Humble refuses NumPy's."""

from __future__ import annotations

import array
from typing import Sequence

import numpy as np
from geometry_msgs.msg import (
    Point,
    Pose,
    PoseWithCovariance,
    Quaternion,
    Transform,
    TransformStamped,
    Vector3,
)
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose
from visualization_msgs.msg import Marker

from depot_core.arrays import Array
from depot_core.covariance import rotated_covariance
from depot_core.transforms import matrix_from_quaternion, quaternion_from_matrix


def rigid_transform(rotation: Array, position: Array) -> Array:
    """The 4x4 matrix of a pose."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, position
    return matrix


def vector(values: Sequence[float] | Array) -> Vector3:
    x, y, z = map(float, values)
    return Vector3(x=x, y=y, z=z)


def point(values: Sequence[float] | Array) -> Point:
    x, y, z = map(float, values)
    return Point(x=x, y=y, z=z)


def quaternion(matrix: Array) -> Quaternion:
    x, y, z, w = quaternion_from_matrix(matrix).tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def pose(matrix: Array) -> Pose:
    return Pose(position=point(matrix[:3, 3]), orientation=quaternion(matrix))


def matrix_of(position: Point | Vector3, turn: Quaternion) -> Array:
    """The 4x4 matrix of the two halves of a Pose or a Transform."""
    rotation = matrix_from_quaternion((turn.x, turn.y, turn.z, turn.w))
    return rigid_transform(rotation, np.array([position.x, position.y, position.z]))


def pose_with_covariance(matrix: Array, covariance: Array, into: Array) -> PoseWithCovariance:
    """A pose and its covariance, both carried into another frame by the 4x4 `into`."""
    turned = rotated_covariance(covariance, into[:3, :3])
    return PoseWithCovariance(pose=pose(into @ matrix), covariance=turned.ravel())


def transform(header: Header, child: str, matrix: Array) -> TransformStamped:
    step = Transform(translation=vector(matrix[:3, 3]), rotation=quaternion(matrix))
    return TransformStamped(header=header, child_frame_id=child, transform=step)


def hypothesis(class_id: str, score: float) -> ObjectHypothesisWithPose:
    message = ObjectHypothesisWithPose()
    message.hypothesis.class_id, message.hypothesis.score = class_id, float(score)
    return message


def detection_2d(
    header: Header, identity: str, result: ObjectHypothesisWithPose, bbox: Sequence[float]
) -> Detection2D:
    x0, y0, x1, y1 = map(float, bbox)
    message = Detection2D(header=header, id=identity, results=[result])
    box = message.bbox
    box.center.position.x, box.center.position.y = (x0 + x1) / 2, (y0 + y1) / 2
    box.size_x, box.size_y = x1 - x0, y1 - y0
    return message


def marker(
    group: str, shape: int, matrix: Array, size: Sequence[float] | Array, rgba: Sequence[float]
) -> Marker:
    """A marker that the node has yet to give a header, an id and a lifetime."""
    r, g, b, a = map(float, rgba)
    colour = ColorRGBA(r=r, g=g, b=b, a=a)
    return Marker(ns=group, type=shape, pose=pose(matrix), scale=vector(size), color=colour)


def byte_array(content: bytes) -> array.array[int]:
    """For a `uint8[]` field, which checks anything else byte by byte."""
    return array.array("B", content)


def image(header: Header, pixels: Array, encoding: str) -> Image:
    height, width = pixels.shape[:2]
    return Image(
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        step=pixels.nbytes // height,
        data=byte_array(pixels.tobytes()),
    )


def bgr_pixels(message: Image) -> Array:
    """The picture in a debug image."""
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)
