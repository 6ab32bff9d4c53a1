"""`depot doctor` on bags. Each fault must raise its own finding, and no other."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from depot_cli.main import app
from depot_core.bags.making import make
from depot_core.pinhole import Pinhole
from depot_sim.world import pose
from recordings import write_bag
from standing_truck import (
    CAMERA,
    FORK_PARAMETERS,
    LINK_IN_FORKS,
    START,
    Publications,
    as_range,
    depth_from,
    in_millimetres,
)

BEST_EFFORT, VOLATILE = (f"- reliability: {kind}\n  durability: 2" for kind in (2, 1))


@pytest.fixture
def doctor(tmp_path):
    def run(rows, *arguments, **options):
        bag = write_bag(tmp_path / "truck", sorted(rows, key=lambda row: row[1]), **options)
        result = CliRunner().invoke(app, ["doctor", str(bag), "--json", *arguments])
        assert result.exit_code in (0, 3), (result.output, result.exception)
        lines = [line for line in result.stdout.splitlines() if line.startswith("{")]
        found = ["{level} {check}: {problem} | {remedy}".format(**json.loads(x)) for x in lines]
        assert (result.exit_code == 3) == any(line.startswith("error") for line in found)
        return found

    return run


def assert_finds(found, *patterns):
    assert len(found) == len(patterns), found
    for line, pattern in zip(found, patterns):
        assert re.match(pattern, line), line


def scaled(factor, dtype):
    encoding = "16UC1" if dtype == "u2" else "32FC1"
    return lambda depth: ((depth * factor).astype(dtype), encoding)


def pictures(topic, pixels, encoding):
    headers = [(t, make.header(make.time(t), "colour")) for t in START + np.arange(6) / 10]
    return [(topic, t + 0.01, make.image(header, pixels, encoding)) for t, header in headers]


def diagnostics(seconds, stamp=None, level=0, message="running", **values):
    values = {"state": "active", "provider": "cpu", "model_sha256": "ab", **values}
    pairs = [make("diagnostic_msgs/KeyValue", key=key, value=text) for key, text in values.items()]
    status = make(
        "diagnostic_msgs/DiagnosticStatus",
        level=level,
        name="/pallet",
        message=message,
        values=pairs,
    )
    header = make.header(make.time(stamp or seconds), "")
    return (
        "/diagnostics",
        seconds,
        make("diagnostic_msgs/DiagnosticArray", header=header, status=[status]),
    )


def simulated(**changes):
    """Recorded on the wall's clock, while the stamps count from 100 s."""
    since = {name: lambda now: now - START + 100 for name in ("stamp", "odometry_stamp")}
    ticks = [(START + n / 20, make.time(100 + n / 20)) for n in range(12)]
    clock = [("/clock", t, make("rosgraph_msgs/Clock", clock=time)) for t, time in ticks]
    return Publications(**{**since, **changes}).rows(), clock


@pytest.mark.parametrize("kind", ["mcap", "db3", "bag"])
def test_a_healthy_bag_raises_nothing(doctor, kind):
    noise = np.random.default_rng(0).integers(255, size=(24, 32, 3)).astype(np.uint8)
    others = [
        *pictures("/depth_camera/image_raw", noise, "rgb8"),
        *pictures("/tof/amplitude", np.ones((24, 32), np.uint16), "16UC1"),
        diagnostics(START + 0.3),
    ]
    assert doctor(Publications().rows() + others, *FORK_PARAMETERS, kind=kind) == []


FAULTS = {
    "range as z": (
        {"encode": lambda depth: in_millimetres(as_range(depth))},
        "error range: .*bent: the depth is the range .*depth_is_range to true",
    ),
    "whole metres": ({"encode": scaled(1, "u2")}, "error units: .*look like metres"),
    "float millimetres": ({"encode": scaled(1000, "f4")}, "warning units: .*read as millimetres"),
    "quarter millimetres": ({"encode": scaled(4000, "u2")}, "error units: .*4 times as far"),
    "covered lens": ({"encode": scaled(0, "u2")}, "error camera: .*no returns"),
    "colourised depth": (
        {"encode": lambda depth: (np.dstack([depth] * 3).astype("u1"), "rgb8")},
        "error camera: .*'rgb8', which is not depth",
    ),
    "zero matrix": (
        {"camera": Pinhole(224, 168, 0, 0, 0, 0)},
        "error calibration: .*not calibrated",
    ),
    "other shape": ({"camera": CAMERA.resized(224, 126)}, "error calibration: .*another shape"),
    "no frame id": ({"frame_id": ""}, "error frames: .*no frame_id"),
    "misspelt frame": ({"frame_id": "tof_optic"}, "error frames: .*not in TF .*'tof_optical'"),
    "body frame": ({"frame_id": "tof_link"}, "warning frames: .*'tof_link' is a body frame"),
    "prefixed odom": ({"fixed_frame": "a/odom"}, "warning frames: .*no 'odom' .*has 'a/odom'"),
    "no mount": (
        {"mount": None},
        "error frames: no transforms connect .*'odom'.*from 'tof_link'",
        "error frames: no transforms connect .*'forks'",
    ),
    "two parents": (
        {"more_static": [("base_link", "tof_link", pose(0.35, 0.04, 0.41, 0.03, 0.15, -0.02))]},
        "error frames: 'tof_link' has two parents.*'forks' and 'base_link'",
    ),
    "two poses": (
        {"more_static": [("forks", "tof_link", LINK_IN_FORKS @ pose(0.01))]},
        "error frames: 'tof_link' is given two poses",
    ),
    "wrong pitch": (
        {"mount": LINK_IN_FORKS @ pose(pitch=0.1)},
        "warning frames: TF's up is 5.7 deg",
    ),
    "on its side": (
        {"mount": LINK_IN_FORKS @ pose(roll=np.pi / 2)},
        "error frames: TF's up disagrees",
    ),
    "zero stamps": (
        {"stamp": lambda _: 0.0},
        "error clocks: /tof/depth has a stamp of zero in 6 of 6",
    ),
    "future": (
        dict.fromkeys(("stamp", "odometry_stamp"), lambda now: now + 0.51),
        "error clocks: .*0.50 s in the future",
    ),
    "old": (
        dict.fromkeys(("stamp", "odometry_stamp"), lambda now: now - 1.49),
        "error clocks: .*1.50 s old",
    ),
    "going back": (
        {"stamp": lambda now: now - 0.15 * (now > START + 0.35)},
        "warning clocks: the stamps of /tof/depth go back, by 0.05 s",
    ),
    "odometry's own clock": (
        {"odometry_stamp": lambda now: now - 37},
        "error clocks: .*'odom' -> 'base_link' and /tof/depth are on different clocks, 37.00 s",
    ),
    "late odometry": (
        {"odometry_stamp": lambda now: now - 0.2},
        "warning clocks: .*raise tf_timeout",
    ),
    "slow camera": ({"period": 1.0}, "warning camera: .*every 1.0 s.*camera_timeout"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_remedy(doctor, fault):
    changes, *expected = FAULTS[fault]
    assert_finds(doctor(Publications(**changes).rows(), *FORK_PARAMETERS), *expected)


def test_the_range_setting_cures_the_bent_floor_and_bends_a_flat_one(doctor):
    setting = "--param=depth_is_range=true"
    assert doctor(Publications(**FAULTS["range as z"][0]).rows(), setting) == []
    assert_finds(doctor(Publications().rows(), setting), "error range: .*depth_is_range to false")


def test_a_unit_that_is_set_wrongly_is_named(doctor):
    found = doctor(Publications().rows(), "--param=depth_unit=1")
    assert_finds(found, "error units: .*look like millimetres.*depth_unit to 0.001")


def test_a_camera_that_is_on_its_side_in_tf_too_is_healthy(doctor):
    mount = LINK_IN_FORKS @ pose(roll=np.pi / 2)
    assert doctor(Publications(mount=mount, depths=[depth_from(mount)]).rows()) == []


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        (["tof/depth"], "error camera: no frames"),
        (["tof/camera_info"], "error calibration: .*no CameraInfo"),
        (["tf", "tf_static"], "warning frames: TF has no 'odom'"),
    ],
)
def test_a_missing_topic_is_named(doctor, topics, expected):
    assert_finds(doctor(Publications().rows(without=topics)), expected)


@pytest.mark.parametrize("distort", [np.array, as_range])
def test_a_cloud_is_examined_where_the_image_has_no_calibration(doctor, distort):
    rows = Publications().rows(without=["tof/camera_info"])
    rays = np.dstack([CAMERA.ray_grid(), np.ones((CAMERA.height, CAMERA.width))])
    points = rays * distort(depth_from())[..., None]
    images = [row for row in rows if row[0] == "/tof/depth"]
    rows += [("/tof/points", t, make.cloud(image.header, points)) for _, t, image in images]
    expected = ["error range: /tof/points.*make the cloud from z"] * (distort is as_range)
    assert_finds(doctor(rows), *expected)


def test_a_missing_fork_frame_is_named(doctor):
    found = doctor(Publications().rows(), *FORK_PARAMETERS, "--param=fork_frame=fork")
    assert_finds(found, "error frames: TF has no fork frame 'fork' .it has 'forks'")


@pytest.mark.parametrize(
    ("topic", "silent", "expected"),
    [
        ("/tof/depth", (1, 9), "error camera: /tof/depth stopped"),
        ("/tof/depth", (1, 2), "warning camera: .*no frames for 1.2 s"),
        ("/tf", (1, 9), "error frames: .*'base_link' stopped"),
    ],
)
def test_silence_is_found_even_after_the_sampled_frames(doctor, topic, silent, expected):
    rows = Publications(frames=20, period=0.2).rows()
    rows = [row for row in rows if row[0] != topic or not silent[0] < row[1] - START < silent[1]]
    assert_finds(doctor(rows, "--seconds=0.3"), expected)


def test_recorded_quality_of_service_is_checked(doctor):
    rows = Publications(frames=40, period=0.03).rows()
    lossy = [
        row for row in rows if row[0] != "/tof/depth" or round((row[1] - START) / 0.03) % 4 != 2
    ]
    qos = {"/tof/depth": BEST_EFFORT}
    assert doctor(rows, "--seconds=0.1", qos=qos) == []
    assert_finds(
        doctor(lossy, "--seconds=0.1", qos={**qos, "/tf_static": VOLATILE}),
        "error qos: /tf_static has a volatile publisher",
        "warning qos: .*best-effort, and 26% of its frames are lost",
    )


def test_simulated_time_needs_its_clock_and_every_node_on_it(doctor):
    rows, clock = simulated()
    assert doctor([*rows, *clock, diagnostics(START + 0.3, 100.3)]) == []
    assert_finds(doctor(rows), "error clocks: .*a simulation, with no /clock")
    found = doctor([*rows, *clock, diagnostics(START + 0.3)])
    assert_finds(found, "error clocks: .*/pallet is .* off it.*use_sim_time:=true")
    found = doctor([*Publications().rows(), diagnostics(START + 0.3, 0.001)])
    assert_finds(found, "error clocks: /pallet runs on simulated time")


def test_a_fall_back_to_the_cpu_and_a_nodes_own_complaint_are_reported(doctor):
    rows, asked = Publications().rows(), "--param=provider=tensorrt"
    said = diagnostics(START + 0.3, level=2, message="the camera is silent", provider="cuda")
    assert_finds(
        doctor([*rows, said], asked),
        "error inference: .*tensorrt, but /pallet fell back to cuda",
        "error node: /pallet says: the camera is silent",
    )
    if (
        "TensorrtExecutionProvider"
        not in pytest.importorskip("onnxruntime").get_available_providers()
    ):
        assert_finds(doctor(rows, asked), "error inference: .*this machine fell back")


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("bgr8", "warning camera: .*blank"), ("8UC3", "error camera: .*names no colours")],
)
def test_a_colour_camera_needs_no_tf_but_its_pictures_are_checked(doctor, encoding, expected):
    assert_finds(doctor(pictures("/image", np.zeros((24, 32, 3), "u1"), encoding)), expected)


def test_each_robot_is_judged_by_its_own_transforms(doctor):
    rows = Publications().rows("/a") + Publications(mount=None).rows("/b")
    assert doctor(rows, "--namespace=a") == []
    assert_finds(doctor(rows), "error frames: no transforms connect")
    assert_finds(
        doctor(rows, "--namespace=c"), "error camera: no frames.*/a/tof/depth, /b/tof/depth"
    )


def test_transforms_outside_the_robots_namespace_are_named(doctor):
    rows = [
        (t.replace("/a/tf_static", "/tf_static"), *rest) for t, *rest in Publications().rows("/a")
    ]
    found = doctor(rows, "--namespace=/a")
    assert any("remap /tf_static to /a/tf_static" in line for line in found), found


def test_a_corrupt_message_costs_only_a_warning(doctor):
    corrupt = "/tof/depth", START + 0.25, ("sensor_msgs/msg/Image", b"\0\1\0\0cut")
    assert_finds(doctor([*Publications().rows(), corrupt]), "warning camera: .*not a whole")


def test_a_cut_bag_is_examined_with_no_ros_and_strict_fails_on_its_warning(tmp_path):
    bag = write_bag(tmp_path / "truck", Publications().rows(), chunk_bytes=1000)
    bag.write_bytes(bag.read_bytes()[:-150_000])
    script = "import sys; sys.modules['rclpy'] = None; from depot_cli.main import main; main()"
    command = [sys.executable, "-c", script, "doctor", bag, "--strict"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 3, result.stderr
    assert re.fullmatch(r"warning \[bag\] .*cut off\n  remedy: .*\n", result.stdout)


def noise(dtype, *channels):
    return np.random.default_rng(0).integers(250, size=(48, 64, *channels)).astype(dtype)


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [("mono8", noise("u1")), ("mono16", noise("u2") * 16), ("rgb8", noise("u1", 3))],
    ids=["mono8", "mono16", "rgb8"],
)
def test_a_healthy_belt_camera_needs_no_calibration_or_depth(doctor, encoding, pixels):
    rows = pictures("/camera/image_raw", pixels, encoding)
    never_calibrated = make("sensor_msgs/CameraInfo", header=rows[0][2].header)
    assert doctor([*rows, ("/camera/camera_info", START, never_calibrated)]) == []


def test_the_settings_or_the_option_choose_the_detector(doctor):
    belt = pictures("/image", noise("u1"), "mono8")
    faulty_truck = Publications(mount=None).rows()
    assert doctor(belt, "--param=max_yaw=20") == []
    both = [*faulty_truck, *(("/image", t, belt[0][2]) for t in [faulty_truck[-1][1]])]
    assert any("no transforms connect" in line for line in doctor(both))
    assert not any("/tof" in line or "TF" in line for line in doctor(both, "--param=lead_time=1"))
    assert_finds(doctor(faulty_truck, "--kind=waybill"), "error camera: .*has depth, but no colour")
