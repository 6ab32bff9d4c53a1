"""Bags written by rosbags' and mcap's own writers, so that our reader is checked against theirs."""

import dataclasses
import itertools

import mcap.writer
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from depot_core.bags.making import make
from real_messages import Messages

TYPES = get_typestore(Stores.ROS2_HUMBLE)
FORMATS = ("mcap", "db3", "bag")

needs_new_rosbags = pytest.mark.skipif(
    not hasattr(rosbag2, "StoragePlugin"), reason="this rosbags cannot write version 9 or MCAP"
)


def drive(shots, frames, start=1_700_000_000.0, hertz=30, prefix=""):
    """A truck that goes to and fro through the shots. Its odometry comes just after each image."""
    mount = shots[0].camera_pose.copy()
    mount[:2, 3] = 0.4, 0.0
    views = [(shot, np.rint(shot.depth * 1000).astype(np.uint16)) for shot in shots]
    info = Messages("rosbags").camera_info(shots[0].camera)

    def tf(stamp, parent, child, pose):
        transform = make.transform(make.header(make.time(stamp), parent), child, pose)
        return make("tf2_msgs/TFMessage", transforms=[transform])

    yield f"{prefix}/tf_static", start, tf(start, "base_link", "tof_optical", mount)
    for number, (shot, pixels) in zip(range(frames), itertools.cycle(views + views[-2:0:-1])):
        stamp = start + number / hertz
        info = dataclasses.replace(info, header=make.header(make.time(stamp), "tof_optical"))
        truck = shot.camera_pose @ np.linalg.inv(mount)
        yield f"{prefix}/tof/camera_info", stamp + 0.01, info
        yield f"{prefix}/tof/depth", stamp + 0.01, make.image(info.header, pixels, "16UC1")
        yield f"{prefix}/tf", stamp + 0.015, tf(stamp, "odom", "base_link", truck)


def write_bag(path, messages, kind="mcap", compression=None, qos=None, chunk_bytes=2**20):
    """Write (topic, seconds, message) triples as one file, and give its path.

    A message may be (type name, bytes). `qos` gives topics' `offered_qos_profiles`.
    """
    path = path.with_name(f"{path.name}.{kind}")
    rows = (_row(*message, ros1=kind == "bag") for message in messages)
    if kind == "mcap":
        _write_mcap(path, rows, compression or "none", qos or {}, chunk_bytes)
    elif kind == "bag":
        _write_ros1(path, rows, compression, chunk_bytes)
    else:
        folder = path.with_name(f"{path.stem}-folder")
        write_folder(folder, messages)
        next(folder.glob("*.db3")).rename(path)
        (folder / "metadata.yaml").unlink()
        folder.rmdir()
    return path


def write_folder(path, messages, storage="SQLITE3", compression=None, version=9):
    """A rosbag2 folder, with `compression` FILE or MESSAGE."""
    if hasattr(rosbag2, "StoragePlugin"):
        plugin = rosbag2.StoragePlugin[storage]
        writer = rosbag2.Writer(path, version=version, storage_plugin=plugin)
    else:
        writer = rosbag2.Writer(path)
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time_ns, type_name, data in (_row(*message) for message in messages):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, type_name, typestore=TYPES)
            writer.write(connections[topic], time_ns, data)
    return path


def _row(topic, seconds, message, ros1=False):
    if isinstance(message, tuple):
        return (topic, round(seconds * 1e9), *message)
    type_name = message.__msgtype__
    data = TYPES.serialize_cdr(message, type_name)
    data = TYPES.cdr_to_ros1(data, type_name) if ros1 else data
    return topic, round(seconds * 1e9), type_name, bytes(data)


def _write_mcap(path, rows, compression, qos, chunk_bytes):
    with path.open("wb") as stream:
        method = mcap.writer.CompressionType[compression.upper()]
        writer = mcap.writer.Writer(stream, chunk_size=chunk_bytes, compression=method)
        writer.start("ros2")
        channels = {}
        for topic, time_ns, type_name, data in rows:
            if topic not in channels:
                definition = TYPES.generate_msgdef(type_name, ros_version=2)[0]
                schema = writer.register_schema(type_name, "ros2msg", definition.encode())
                details = {"offered_qos_profiles": qos.get(topic, "")}
                channels[topic] = writer.register_channel(topic, "cdr", schema, details)
            writer.add_message(channels[topic], time_ns, data, time_ns)
        writer.finish()


def _write_ros1(path, rows, compression, chunk_bytes):
    types = get_typestore(Stores.ROS1_NOETIC)
    tf_message = "geometry_msgs/TransformStamped[] transforms"
    types.register(get_types_from_msg(tf_message, "tf2_msgs/msg/TFMessage"))
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = chunk_bytes
    if compression:
        writer.set_compression(writer.CompressionFormat[compression.upper()])
    connections = {}
    with writer:
        for topic, time_ns, type_name, data in rows:
            if topic not in connections:
                latching = int(topic.endswith("tf_static"))
                connections[topic] = writer.add_connection(
                    topic, type_name, typestore=types, latching=latching
                )
            writer.write(connections[topic], time_ns, data)
