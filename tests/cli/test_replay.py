"""`depot replay` from end to end, with the shipped models, on simulated bags."""

import json
import signal
import subprocess
import sys
import xml.etree.ElementTree as ET
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from depot_core.bags.making import make, project_types
from depot_core.bags.reader import decode, open_bag
from depot_core.mount import Mount, write_mount
from depot_core.transforms import matrix_of, rigid_transform
from depot_sim.showcase import approach
from pallet_scenes import room, view
from recordings import FORMATS, drive, write_bag

CONFIG = Path(__file__).parents[2] / "config"
FRAMES = 12
LEFT_PALLET, RIGHT_PALLET = (0, 0.55, 0), (0.1, -0.55, 0)
AT_THE_LEFT_PALLET = "0,0.55,0,6"
# A replay must work where there is no ROS, so none is let in.
WITHOUT_ROS = (
    "import sys; sys.modules.update(dict.fromkeys(['rclpy', 'std_msgs', 'depot_msgs']));"
    "from depot_cli.main import main; main()"
)


def command(*arguments):
    return [sys.executable, "-c", WITHOUT_ROS, "replay", "pallet", *map(str, arguments)]


def replay(*arguments, status=0):
    done = subprocess.run(command(*arguments), capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


def lines_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def results_of(lines):
    return [{**line, "source": None, "latency_ms": None} for line in lines]


@pytest.fixture(scope="module")
def shots():
    return list(approach(FRAMES, 320, 240))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("replay")


@pytest.fixture(scope="module")
def bag(folder, shots):
    return write_bag(folder / "dock", drive(shots, FRAMES, hertz=10, prefix="/truck"))


@pytest.fixture(scope="module")
def first(folder, bag):
    """The lines of a replay that also leaves a baseline, a bag and pictures in the folder."""
    files = ["--save-baseline", folder / "baseline.jsonl", "--output", folder / "results.mcap"]
    files += ["--draw", folder / "pictures"]
    return lines_of(replay(bag, "--json", "--target", AT_THE_LEFT_PALLET, *files))


def test_pallets_keep_their_ids_and_the_target_gives_the_dock_pose(first, folder):
    assert [line["frame"] for line in first] == list(range(FRAMES))
    assert (first[3]["stamp"], first[3]["frame_id"]) == (1_700_000_000.3, "tof_optical")
    places = {}
    for found in (found for line in first for found in line["detections"]):
        places.setdefault(found["id"], []).append(found["tracked"]["position"])
    assert [len(positions) >= FRAMES - 2 for positions in places.values()] == [True, True]
    left, right = sorted(places, key=lambda identity: -places[identity][0][1])
    assert np.abs(np.subtract(places[left], LEFT_PALLET)).max() < 0.02
    assert np.abs(np.subtract(places[right], RIGHT_PALLET)).max() < 0.02
    assert first[0]["dock_pose"] is None
    assert first[-1]["status"]["target_id"] == left
    np.testing.assert_allclose(first[-1]["dock_pose"]["position"], LEFT_PALLET, atol=0.01)
    assert len(list((folder / "pictures").glob("*.result.png"))) == FRAMES


def test_every_format_gives_the_same_results_and_a_bad_bag_costs_only_itself(
    first, shots, tmp_path
):
    messages = list(drive(shots, FRAMES, hertz=10))
    bags = [write_bag(tmp_path / "dock", messages, kind) for kind in FORMATS]
    junit = tmp_path / "junit.xml"
    options = ["--json", "--target", AT_THE_LEFT_PALLET, "--junit", junit]
    done = replay(tmp_path / "absent\x01.mcap", *bags, *options, status=1)
    assert results_of(lines_of(done)) == results_of(first) * len(FORMATS)
    suite = ET.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("errors"), suite.get("failures")) == ("4", "1", "0")
    assert "No such file" in suite.find("testcase/error").get("message")


def test_the_results_bag_is_read_by_its_own_schemas_and_can_be_viewed(first, folder):
    types, messages, durability = get_typestore(Stores.EMPTY), {}, {}
    with (folder / "results.mcap").open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        assert reader.get_header().profile == "ros2"
        for schema in reader.get_summary().schemas.values():
            types.register(get_types_from_msg(schema.data.decode(), schema.name))
        for schema, channel, message in reader.iter_messages():
            decoded = types.deserialize_cdr(message.data, schema.name)
            messages.setdefault(channel.topic, []).append(decoded)
            (offered,) = yaml.safe_load(channel.metadata["offered_qos_profiles"])
            durability[channel.topic] = offered["durability"]
    assert [topic for topic in durability if durability[topic] == 1] == ["/tf_static"]
    for topic in ("pallets", "detections", "detections_3d", "markers", "load_points"):
        assert len(messages[f"/pallet_perception/{topic}"]) == FRAMES
    assert len(messages["/depth"]) == len(messages["/camera_info"]) == FRAMES
    position = messages["/detected_dock_pose"][-1].pose.position
    assert [position.x, position.y, position.z] == first[-1]["dock_pose"]["position"]
    assert messages["/pallet_perception/status"][-1].target_id == first[-1]["status"]["target_id"]
    tf = [
        step for message in messages["/tf"] + messages["/tf_static"] for step in message.transforms
    ]
    assert {(step.header.frame_id, step.child_frame_id) for step in tf} == {
        ("odom", "base_link"),
        ("base_link", "tof_optical"),
        ("odom", "pallet_0"),
        ("odom", "pallet_1"),
    }


def test_the_results_bag_replays_to_the_same_baseline_byte_for_byte(first, folder, tmp_path):
    assert first
    options = ["--baseline", folder / "baseline.jsonl", "--save-baseline", tmp_path / "again"]
    done = replay(folder / "results.mcap", "--target", AT_THE_LEFT_PALLET, *options)
    assert f"all {FRAMES} frames match" in done.stderr
    assert "approaching, not ok to enter" in done.stdout
    then, now = (folder / "baseline.jsonl").read_bytes(), (tmp_path / "again").read_bytes()
    assert now.replace(b"results.mcap", b"dock.mcap") == then


def test_a_new_mount_moves_the_poses_and_so_fails_the_baseline(first, folder, bag, tmp_path):
    with open_bag(bag) as opened:
        (recorded,) = decode(next(opened.records(["/truck/tf_static"]))).transforms
    pose = matrix_of(recorded.transform.translation, recorded.transform.rotation)
    pose[2, 3] += 0.02
    write_mount(tmp_path / "mount.yaml", Mount("base_link", "tof_optical", pose))
    options = [bag, "--target", AT_THE_LEFT_PALLET, "--calibration", tmp_path / "mount.yaml"]
    options += ["--baseline", folder / "baseline.jsonl", "--junit", tmp_path / "junit.xml"]
    last = lines_of(replay(*options, "--json", status=3))[-1]
    rise = last["dock_pose"]["position"][2] - first[-1]["dock_pose"]["position"][2]
    assert rise == pytest.approx(0.02, abs=1e-3)
    failure = ET.parse(tmp_path / "junit.xml").find("testsuite/testcase/failure")
    assert failure.get("message") == f"{FRAMES} of {FRAMES} frames differ from the baseline"
    assert "tracked.position differs by 0.02 m, and 0.005 m is allowed" in failure.text
    replay(*options, "--tolerance", "position=0.03")
    assert ET.parse(tmp_path / "junit.xml").find("testsuite/testcase/failure") is None


def test_targets_follow_their_times_and_one_never_granted_is_an_error(bag, tmp_path):
    targets = [f"--target={text}" for text in ("0", "0.45:release", "0.75:9,9,0,0")]
    done = replay(bag, "--json", *targets, status=1)
    chosen = [line["status"]["target_id"] for line in lines_of(done)]
    assert chosen == [None, None, "0", "0", "0", *[None] * (FRAMES - 5)]
    assert "--target 0.75:9,9,0,0 was never granted; at last: no pallet fits" in done.stderr
    replay(bag, *targets, "--save-baseline", tmp_path / "baseline.jsonl", status=1)
    assert not list(tmp_path.iterdir())


def test_node_settings_and_a_calibration_file_apply(shots, tmp_path):
    messages = [row for row in drive(shots, 2) if not row[0].endswith("camera_info")]
    bag = write_bag(tmp_path / "a", messages)
    assert "give --info-topic or --camera-info" in replay(bag, status=1).stderr
    camera = shots[0].camera
    calibration = {"image_width": camera.width, "image_height": camera.height}
    calibration["camera_matrix"] = camera.matrix.ravel().tolist()
    (tmp_path / "camera.yaml").write_text(yaml.safe_dump(calibration))
    (tmp_path / "node.yaml").write_text("/**:\n  ros__parameters: {tf_prefix: a_, fixed_frame: x}")
    options = ["--camera-info", tmp_path / "camera.yaml", "--config", tmp_path / "node.yaml"]
    options += ["--param", "fixed_frame=base_link", "--output", tmp_path / "out.mcap"]
    (found, _) = lines_of(replay(bag, "--json", *options))[0]["detections"]
    assert found["tracked"]["frame_id"] == "base_link"
    with open_bag(tmp_path / "out.mcap") as results:
        assert decode(next(results.records(["/camera_info"]))).k[0] == camera.fx
        tf = [step for record in results.records(["/tf"]) for step in decode(record).transforms]
    assert "a_pallet_0" in {step.child_frame_id for step in tf}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_damaged_bag_is_replayed_and_its_faults_are_in_the_report(shots, tmp_path):
    messages = list(drive(shots, 20, hertz=10))
    images = [row for row in messages if row[0] == "/tof/depth"]
    images[3][2].encoding = "<script>alert(1)</script>"
    missing = [row[1] for row in images[7:10]]
    bag = write_bag(tmp_path / "<i>a", [row for row in messages if row[1] not in missing], "bag")
    bag.write_bytes(bag.read_bytes()[:-200_000])
    done = replay(bag, "--json", "--report", tmp_path / "report.html")
    assert [line["frame"] for line in lines_of(done)] == [0, 1, 2, *range(4, 15)]
    assert "frame 3: the image's encoding is '<script>" in done.stderr
    assert f"warning: {bag}: it is cut off" in done.stderr
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "i", "link"} & set(page.tags)
    assert page.links
    assert all(link.startswith("data:image/jpeg") for link in page.links)
    for words in ("<i>a.bag: it is cut off", "<script>alert(1)", "about 3 missing before frame 7"):
        assert words in page.text


def test_the_forks_may_enter_until_the_camera_stops(tmp_path):
    shots = [view(room(), seed=seed) for seed in range(3)]
    # A tine's top is 70 mm up, and the camera is 0.4 m ahead of the base.
    forks = make.transform(
        make.header(make.time(0), "base_link"), "forks", rigid_transform(np.eye(3), (0.4, 0, 0.07))
    )
    messages = [("/tf_static", 10, make("tf2_msgs/TFMessage", transforms=[forks]))]
    messages += [row for row in drive(shots, 40, 10) if row[1] < 10.6 or row[0] == "/tf"]
    options = ["--config", CONFIG / "forklift.yaml", "--output", tmp_path / "out.mcap"]
    lines = lines_of(replay(write_bag(tmp_path / "a", messages), "--json", "--target=0", *options))
    assert lines[-1]["status"]["ok_to_enter"], lines[-1]["status"]
    with open_bag(tmp_path / "out.mcap") as results:
        *_, record = results.records(["/pallet_perception/status"])
    last = decode(record, project_types())
    assert (last.ok_to_enter, last.reason_code) == (False, last.NO_CAMERA)


def test_a_replay_that_is_stopped_leaves_what_was_there(shots, tmp_path):
    bag = write_bag(tmp_path / "long", drive(shots, 200))
    (tmp_path / "out").mkdir()
    (old := tmp_path / "out" / "results.mcap").write_text("old")
    options = ["--output", old, "--report", old.with_name("report.html"), "--json"]
    # It stands still once the pipe is full, so the signal comes before its end.
    with subprocess.Popen(command(bag, *options), stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode != 0
    assert [(path, path.read_text()) for path in old.parent.iterdir()] == [(old, "old")]


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        (["--output", "{bag}"], 2, "a file that this command also uses"),
        (["--report", "other.mcap"], 2, "is a bag"),
        (["--publish", "--json"], 2, "cannot go with --publish"),
        (["--domain", "0"], 2, "needs --publish"),
        (["--publish"], 1, "--publish needs ROS 2"),
        (["--param", "fixed_fram=map"], 1, "did you mean 'fixed_frame'?"),
        (["--target", "1,2"], 1, "X,Y,Z,YAW"),
    ],
)
def test_a_wrong_command_line_is_named(bag, options, status, complaint):
    done = replay(bag, *(option.format(bag=bag) for option in options), status=status)
    assert complaint in " ".join(done.stderr.split())
