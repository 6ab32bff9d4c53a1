"""Arrays as standard messages. Fields get plain floats, since Humble refuses NumPy's."""

from __future__ import annotations

import array
from typing import Any, Callable, Sequence

import numpy as np

from depot_core.arrays import Array
from depot_core.covariance import rotated_covariance
from depot_core.transforms import quaternion_from_matrix


class MessageMaker:
    """Makes rclpy's messages for a node, and a bag library's where there is no ROS."""

    def __init__(self, type_named: Callable[[str], Any]) -> None:
        """A type takes any of its fields as keywords, and has its constants as attributes."""
        self.type_named = type_named

    def __call__(self, name: str, /, **fields: Any) -> Any:
        """A message of a type such as `std_msgs/Header`."""
        return self.type_named(name)(**fields)

    def time(self, seconds: float) -> Any:
        whole, nanoseconds = divmod(round(seconds * 1e6) * 1000, 10**9)
        return self("builtin_interfaces/Time", sec=whole, nanosec=nanoseconds)

    def header(self, stamp: Any, frame_id: str) -> Any:
        return self("std_msgs/Header", stamp=stamp, frame_id=frame_id)

    def vector(self, values: Sequence[float] | Array) -> Any:
        x, y, z = map(float, values)
        return self("geometry_msgs/Vector3", x=x, y=y, z=z)

    def point(self, values: Sequence[float] | Array) -> Any:
        x, y, z = map(float, values)
        return self("geometry_msgs/Point", x=x, y=y, z=z)

    def quaternion(self, matrix: Array) -> Any:
        x, y, z, w = quaternion_from_matrix(matrix).tolist()
        return self("geometry_msgs/Quaternion", x=x, y=y, z=z, w=w)

    def pose(self, matrix: Array) -> Any:
        position, orientation = self.point(matrix[:3, 3]), self.quaternion(matrix)
        return self("geometry_msgs/Pose", position=position, orientation=orientation)

    def pose_stamped(self, header: Any, matrix: Array) -> Any:
        return self("geometry_msgs/PoseStamped", header=header, pose=self.pose(matrix))

    def pose_with_covariance(self, matrix: Array, covariance: Array, into: Array) -> Any:
        """A pose and its covariance, both carried into another frame by the 4x4 `into`."""
        turned = rotated_covariance(covariance, into[:3, :3]).ravel()
        pose = self.pose(into @ matrix)
        return self("geometry_msgs/PoseWithCovariance", pose=pose, covariance=turned)

    def transform(self, header: Any, child: str, matrix: Array) -> Any:
        shift, turn = self.vector(matrix[:3, 3]), self.quaternion(matrix)
        step = self("geometry_msgs/Transform", translation=shift, rotation=turn)
        return self(
            "geometry_msgs/TransformStamped", header=header, child_frame_id=child, transform=step
        )

    def hypothesis(self, class_id: str, score: float, **pose: Any) -> Any:
        found = self("vision_msgs/ObjectHypothesis", class_id=class_id, score=float(score))
        return self("vision_msgs/ObjectHypothesisWithPose", hypothesis=found, **pose)

    def detection_2d(self, header: Any, identity: str, result: Any, bbox: Sequence[float]) -> Any:
        x0, y0, x1, y1 = map(float, bbox)
        middle = self("vision_msgs/Point2D", x=(x0 + x1) / 2, y=(y0 + y1) / 2)
        centre = self("vision_msgs/Pose2D", position=middle)
        box = self("vision_msgs/BoundingBox2D", center=centre, size_x=x1 - x0, size_y=y1 - y0)
        return self(
            "vision_msgs/Detection2D", header=header, id=identity, results=[result], bbox=box
        )

    def marker(
        self,
        group: str,
        shape: str,
        matrix: Array,
        size: Sequence[float] | Array,
        rgba: Sequence[float],
        text: str = "",
    ) -> Any:
        """A shape such as `CUBE`, for `marker_array` to give a header, an id and a lifetime."""
        r, g, b, a = map(float, rgba)
        marker = self.type_named("visualization_msgs/Marker")
        return marker(
            ns=group,
            type=getattr(marker, shape),
            pose=self.pose(matrix),
            scale=self.vector(size),
            color=self("std_msgs/ColorRGBA", r=r, g=g, b=b, a=a),
            text=text,
        )

    def marker_array(self, header: Any, markers: list[Any], lifetime: float) -> Any:
        """Replaces all earlier markers. The lifetime removes these if the camera stops."""
        span = self.time(lifetime)
        duration = self("builtin_interfaces/Duration", sec=span.sec, nanosec=span.nanosec)
        for number, marker in enumerate(markers):
            marker.header, marker.id, marker.lifetime = header, number, duration
        marker = self.type_named("visualization_msgs/Marker")
        wipe = marker(header=header, action=marker.DELETEALL)
        return self("visualization_msgs/MarkerArray", markers=[wipe, *markers])

    def image(self, header: Any, pixels: Array, encoding: str) -> Any:
        height, width = pixels.shape[:2]
        return self(
            "sensor_msgs/Image",
            header=header,
            height=height,
            width=width,
            encoding=encoding,
            step=pixels.nbytes // height,
            data=byte_array(pixels.tobytes()),
        )

    def cloud(self, header: Any, points: Array) -> Any:
        """From points (count, 3) or (height, width, 3)."""
        grid = np.asarray(points if points.ndim == 3 else points[None], "<f4")
        height, width = grid.shape[:2]
        field = self.type_named("sensor_msgs/PointField")
        fields = [
            field(name=name, offset=4 * axis, datatype=field.FLOAT32, count=1)
            for axis, name in enumerate("xyz")
        ]
        return self(
            "sensor_msgs/PointCloud2",
            header=header,
            height=height,
            width=width,
            fields=fields,
            point_step=12,
            row_step=12 * width,
            data=byte_array(grid.tobytes()),
        )


def byte_array(content: bytes) -> array.array[int]:
    """For a `uint8[]` field, in which rclpy checks anything else byte by byte."""
    return array.array("B", content)
