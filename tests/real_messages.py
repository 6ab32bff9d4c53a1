"""Messages of the real classes, from rclpy and from rosbags, whichever are installed."""

import array
import functools

import numpy as np
import pytest

STAMP = 12.5
FRAME_ID = "tof_optical"
_FIELD_TYPES = {"u1": 2, "i2": 3, "u2": 4, "u4": 6, "f4": 7, "f8": 8}


@functools.lru_cache(maxsize=None)
def _bag_types():
    typesys = pytest.importorskip("rosbags.typesys", reason="rosbags is not installed")
    return typesys.get_typestore(typesys.Stores.ROS2_HUMBLE).types


class Messages:
    """Builds messages with the classes of one library."""

    def __init__(self, library):
        self._from_bags = library == "rosbags"

    def header(self, stamp=STAMP, frame_id=FRAME_ID):
        sec, nanosec = divmod(round(stamp * 1e9), 10**9)
        time = self._new("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
        return self._new("std_msgs/Header", stamp=time, frame_id=frame_id)

    def image(self, pixels, encoding, padding=0):
        rows = pixels.view(np.uint8).reshape(len(pixels), -1)
        rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=171)
        return self._new(
            "sensor_msgs/Image",
            header=self.header(),
            height=pixels.shape[0],
            width=pixels.shape[1],
            encoding=encoding,
            is_bigendian=int(pixels.dtype.byteorder == ">"),
            step=rows.shape[1],
            data=self._bytes(rows.tobytes()),
        )

    def compressed(self, content, description):
        return self._new(
            "sensor_msgs/CompressedImage",
            header=self.header(),
            format=description,
            data=self._bytes(content),
        )

    def cloud(self, records, padding=0):
        """From a structured array (height, width)."""
        fields = [
            self._new(
                "sensor_msgs/PointField",
                name=name,
                offset=offset,
                datatype=_FIELD_TYPES[dtype.str[1:]],
                count=1,
            )
            for name, (dtype, offset) in records.dtype.fields.items()
        ]
        return self._new(
            "sensor_msgs/PointCloud2",
            header=self.header(),
            height=records.shape[0],
            width=records.shape[1],
            fields=fields,
            is_bigendian=any(dtype.byteorder == ">" for dtype, _ in records.dtype.fields.values()),
            point_step=records.itemsize,
            row_step=records.shape[1] * records.itemsize + padding,
            data=self._bytes(b"".join(row.tobytes() + bytes(padding) for row in records)),
            is_dense=False,
        )

    def camera_info(self, camera, d=(), model="plumb_bob", binning=(0, 0), roi=(0, 0, 0, 0)):
        k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
        window = dict(zip(("x_offset", "y_offset", "width", "height"), roi))
        return self._new(
            "sensor_msgs/CameraInfo",
            header=self.header(),
            height=camera.height,
            width=camera.width,
            distortion_model=model,
            d=np.array(d, float) if self._from_bags else array.array("d", d),
            k=k.ravel(),
            r=np.eye(3).ravel(),
            p=np.pad(k, ((0, 0), (0, 1))).ravel(),
            binning_x=binning[0],
            binning_y=binning[1],
            roi=self._new("sensor_msgs/RegionOfInterest", do_rectify=False, **window),
        )

    def transform(self, parent, child, stamp, xyz=(0, 0, 0), xyzw=(0, 0, 0, 1)):
        shift = self._new("geometry_msgs/Vector3", **dict(zip("xyz", map(float, xyz))))
        turn = self._new("geometry_msgs/Quaternion", **dict(zip("xyzw", map(float, xyzw))))
        return self._new(
            "geometry_msgs/TransformStamped",
            header=self.header(stamp, parent),
            child_frame_id=child,
            transform=self._new("geometry_msgs/Transform", translation=shift, rotation=turn),
        )

    def _bytes(self, content):
        return np.frombuffer(content, np.uint8) if self._from_bags else array.array("B", content)

    def _new(self, type_name, **fields):
        package, name = type_name.split("/")
        if self._from_bags:
            return _bag_types()[f"{package}/msg/{name}"](**fields)
        module = pytest.importorskip(f"{package}.msg", reason="ROS messages are not installed")
        return getattr(module, name)(**fields)


with_each_library = pytest.mark.parametrize(
    "messages", [Messages("rclpy"), Messages("rosbags")], ids=["rclpy", "rosbags"]
)
