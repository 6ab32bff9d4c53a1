import shutil
import sqlite3
import tracemalloc

import numpy as np
import pytest
import yaml

from depot_core.bags.reader import decode, open_bag
from depot_core.bags.storage import BagError, OfferedQos
from depot_core.errors import FrameError
from real_messages import Messages
from recordings import FORMATS, TYPES, needs_new_rosbags, write_bag, write_folder

MAKE = Messages("rosbags")
COUNT = 40
PACKINGS = [
    ("mcap", None),
    ("mcap", "zstd"),
    ("mcap", "lz4"),
    ("db3", None),
    ("bag", None),
    ("bag", "lz4"),
    ("bag", "bz2"),
]


def pixels(number, side=100):
    return np.random.default_rng(number).integers(0, 4000, (side, side), np.uint16)


def recording(numbers=range(COUNT), side=100):
    for number in numbers:
        transforms = [MAKE.transform("odom", "base_link", number, (number, 0, 0))]
        yield "/tf", number, TYPES.types["tf2_msgs/msg/TFMessage"](transforms)
        yield "/depth", number + 0.5, MAKE.image(pixels(number, side), "16UC1")


def read_back(path):
    """The numbers of the images, each checked pixel by pixel, and the bag's problems."""
    with open_bag(path) as bag:
        numbers = []
        for record in bag.records(["/depth"]):
            numbers.append(record.time_ns // 10**9)
            assert bytes(decode(record).data) == pixels(numbers[-1]).tobytes()
        return numbers, " ".join(bag.problems)


@pytest.mark.parametrize(("kind", "compression"), PACKINGS)
def test_a_whole_file_gives_its_topics_and_messages(tmp_path, kind, compression):
    path = write_bag(tmp_path / "a", recording(), kind, compression, chunk_bytes=100_000)
    assert read_back(path) == (list(range(COUNT)), "")
    with open_bag(path) as bag:
        assert bag.counts == {"/tf": COUNT, "/depth": COUNT}
        assert bag.topics["/depth"].type_name == "sensor_msgs/msg/Image"
        records = list(bag.records())
    assert [record.time_ns for record in records] == [n * 500_000_000 for n in range(2 * COUNT)]
    assert decode(records[6]).transforms[0].transform.translation.x == 3


@needs_new_rosbags
@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
def test_a_folder_is_read_with_or_without_its_metadata(tmp_path, storage, compression):
    folder = write_folder(tmp_path / "a", recording(range(5)), storage, compression)
    assert read_back(folder) == (list(range(5)), "")
    (folder / "metadata.yaml").unlink()
    numbers, problems = read_back(folder)
    assert numbers == list(range(5))
    assert "no metadata.yaml" in problems


@pytest.mark.parametrize("kind", FORMATS)
def test_parts_are_read_in_counting_order_and_a_lost_one_is_named(tmp_path, kind):
    names = [write_bag(tmp_path / f"a_{n}", recording([n]), kind).name for n in range(12)]
    metadata = {"rosbag2_bagfile_information": {"relative_file_paths": names}}
    (tmp_path / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert read_back(tmp_path) == (list(range(12)), "")
    (tmp_path / names[3]).unlink()
    (tmp_path / names[11]).write_bytes(b"")
    numbers, problems = read_back(tmp_path)
    assert numbers == [0, 1, 2, *range(4, 11)]
    assert f"{names[3]} is missing" in problems
    assert f"{names[11]}: it is empty" in problems


@pytest.mark.parametrize(("kind", "compression"), PACKINGS)
@pytest.mark.parametrize("share", [0.4, 0.63, 0.9])
def test_a_cut_off_file_gives_what_is_there(tmp_path, kind, compression, share):
    # One chunk holds it all, but for bz2, which unpacks only whole blocks of 900 kB.
    chunk_bytes = 50_000 if compression == "bz2" else 2**20
    path = write_bag(tmp_path / "a", recording(), kind, compression, chunk_bytes=chunk_bytes)
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    numbers, problems = read_back(path)
    assert numbers == list(range(len(numbers)))
    assert share * COUNT - 8 <= len(numbers) < COUNT
    assert "cut off" in problems


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_that_ends_in_zeros_gives_what_came_before(tmp_path, kind):
    path = write_bag(tmp_path / "a", recording(), kind, chunk_bytes=50_000)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2 // 4096 * 4096].ljust(len(content), b"\0"))
    numbers, problems = read_back(path)
    assert numbers == list(range(len(numbers)))
    assert len(numbers) >= COUNT // 2 - 4
    assert problems


def test_sqlite_rows_are_found_when_the_pages_that_lead_to_them_are_lost(tmp_path):
    path = write_bag(tmp_path / "a", recording(range(1500), side=40), "db3")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 10])
    with open_bag(path) as bag:
        assert 140 < bag.counts["/depth"] <= 150


def test_sqlite_rows_that_are_only_in_the_journal_are_read_and_the_bag_is_not_changed(tmp_path):
    live = write_bag(tmp_path / "live", recording(range(3)), "db3")
    database = sqlite3.connect(live, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    columns = "topic_id, timestamp, data"
    database.execute(f"INSERT INTO messages ({columns}) SELECT {columns} FROM messages")
    folder = tmp_path / "dead"
    folder.mkdir()
    for ending in ("", "-wal"):
        shutil.copy(f"{live}{ending}", folder / f"a_0.db3{ending}")
    database.close()
    before = {file: file.read_bytes() for file in folder.iterdir()}
    numbers, problems = read_back(folder)
    assert numbers == [0, 1, 2, 0, 1, 2]
    assert "cut off" in problems
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_ros1_chunk_that_was_never_ended_is_read(tmp_path):
    path = write_bag(tmp_path / "a", recording(range(5)), "bag")
    content = bytearray(path.read_bytes())
    index = content.index(b"index_pos=") + len("index_pos=")
    content[index : index + 8] = bytes(8)
    chunk = content.index(b"op=\x05") - 8
    length_at = chunk + 4 + int.from_bytes(content[chunk : chunk + 4], "little")
    length = int.from_bytes(content[length_at : length_at + 4], "little")
    content[length_at : length_at + 4] = bytes(4)
    path.write_bytes(content[: length_at + 4 + length - 100])
    assert read_back(path) == ([0, 1, 2, 3], f"{path}: it is cut off")


@pytest.mark.parametrize(
    ("kind", "compression"), [("mcap", None), ("mcap", "zstd"), ("bag", "bz2")]
)
def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path, kind, compression):
    path = write_bag(tmp_path / "a", recording(), kind, compression, chunk_bytes=50_000)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    numbers, problems = read_back(path)
    assert COUNT - 3 <= len(numbers) < COUNT
    assert numbers[-1] == COUNT - 1
    assert "damaged messages were left out" in problems


@pytest.mark.parametrize("kind", FORMATS)
def test_a_corrupt_message_is_a_named_error(tmp_path, kind):
    corrupt = ("sensor_msgs/msg/Image", b"\0\1\0\0" + b"\xff" * 20)
    with open_bag(write_bag(tmp_path / "a", [("/depth", 1, corrupt)], kind)) as bag:
        (record,) = bag.records()
    with pytest.raises(FrameError, match="not a whole sensor_msgs/msg/Image"):
        decode(record)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("chunk_bytes", [30_000, 2**20])
@pytest.mark.parametrize("laps", [1, 2])
def test_a_file_written_a_topic_at_a_time_is_read_in_time(tmp_path, kind, chunk_bytes, laps):
    messages = list(recording(range(5))) * laps
    by_topic = sorted(messages, key=lambda message: message[0])
    with open_bag(write_bag(tmp_path / "a", by_topic, kind, chunk_bytes=chunk_bytes)) as bag:
        read = [(record.topic.name, record.time_ns / 1e9) for record in bag.records()]
    assert read == [message[:2] for message in messages]


def test_offered_qos_is_read_as_numbers_and_as_words(tmp_path):
    qos = {
        "/tf": "- {reliability: 1, durability: 1}\n- {reliability: 2, durability: 2}",
        "/depth": "- {reliability: best_effort, durability: transient_local}",
    }
    with open_bag(write_bag(tmp_path / "a", recording([0]), qos=qos)) as bag:
        assert bag.topics["/tf"].offered_qos == (OfferedQos(True, True), OfferedQos(False, False))
        assert bag.topics["/depth"].offered_qos == (OfferedQos(reliable=False, latched=True),)


def test_what_is_no_bag_is_named(tmp_path):
    def refusal(path):
        with pytest.raises(BagError) as error, open_bag(path):
            pass
        assert str(error.value).startswith(str(path))
        return str(error.value)

    assert "No such file" in refusal(tmp_path / "absent.mcap")
    assert "has no .mcap, .db3 or .bag file" in refusal(tmp_path)
    (tmp_path / "a.mcap").write_text("hello")
    assert "not an MCAP, SQLite or ROS 1 bag" in refusal(tmp_path / "a.mcap")
    assert "no message" in refusal(write_bag(tmp_path / "b", []))
    assert "several bags (a.mcap, b.mcap)" in refusal(tmp_path)


@pytest.mark.parametrize("kind", FORMATS)
def test_memory_does_not_grow_with_the_length(tmp_path, kind):
    def peak(count):
        path = write_bag(tmp_path / str(count), recording(range(count), 8), kind, chunk_bytes=300)
        tracemalloc.start()
        with open_bag(path) as bag:
            assert sum(1 for _ in bag.records()) == 2 * count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1500) < peak(100) + 30_000
