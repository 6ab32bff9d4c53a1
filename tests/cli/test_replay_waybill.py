"""`depot replay waybill` with the real sorter. Labels come from the belt's truth, for speed."""

import dataclasses
import json
import signal
import xml.etree.ElementTree as ET
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from belt_recordings import START, belt_messages
from depot_cli import detectors
from depot_cli.main import app
from depot_core.bags.making import project_types
from depot_core.bags.reader import decode, open_bag
from depot_core.frame import ImageFrame
from depot_sim.parcels.belt import Belt, BeltPlan
from recordings import write_bag
from scripted_belt import BLANK, Rig, labels_on
from waybill_sorter.result import WaybillResult
from waybill_sorter.sorting.plane import write_plane

BELT = Belt(BeltPlan(count=6, seed=3, unlabelled=0.3), fonts=None)
STAMPS = np.arange(0.05, BELT.duration, 0.1)
SHRINK = 4
CHUTES = [parcel.chute or "reject" for parcel in BELT.parcels]
TO_SMALL = np.array([[1, 0, -1.5], [0, 1, -1.5]]) / SHRINK


class TruePipeline:
    model = SimpleNamespace(provider="cpu", sha256="truth")

    def __init__(self, settings):
        self.settings = settings

    def warm_up(self):
        pass

    def process(self, frame):
        seen = labels_on(BELT, frame.stamp - START, Rig(), np.random.default_rng(0))
        small = (dataclasses.replace(label, box=label.box.mapped(TO_SMALL)) for _, label in seen)
        return WaybillResult(tuple(small))


def messages(stamps=STAMPS, **options):
    small = ImageFrame(np.zeros(np.floor_divide(BLANK.shape, SHRINK), np.uint8))
    return belt_messages(BELT, stamps, lambda _: small, **options)


@pytest.fixture
def replay(tmp_path, monkeypatch):
    detector = dataclasses.replace(detectors._waybill(), make_pipeline=TruePipeline)
    monkeypatch.setattr(detectors, "_waybill", lambda: detector)
    (tmp_path / "routes.csv").write_text(BELT.routing_table(), encoding="utf-8")
    write_plane(tmp_path / "plane.yaml", BELT.plane)
    settings = [
        f"--param=routes={tmp_path}/routes.csv",
        f"--param=belt_plane={tmp_path}/plane.yaml",
    ]

    def run(rows, *arguments, status=0):
        bag = write_bag(tmp_path / "belt", rows, compression="lz4")
        command = ["replay", "waybill", str(bag), *settings, *map(str, arguments)]
        done = CliRunner().invoke(app, command, catch_exceptions=False)
        assert done.exit_code == status, done.output
        done.lines = [json.loads(line) for line in done.stdout.splitlines() if line[:1] == "{"]
        done.decisions = [decision for line in done.lines for decision in line["decisions"]]
        return done

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


@pytest.mark.parametrize("recorder_ahead", [0, 3, -3600])
def test_each_parcel_is_decided_once_whatever_the_recorders_clock(replay, recorder_ahead):
    done = replay(messages(recorder_ahead=recorder_ahead), "--json")
    assert [line["frame"] for line in done.lines] == list(range(len(STAMPS)))
    assert [decision["chute"] for decision in done.decisions] == CHUTES
    assert {decision["reason"] for decision in done.decisions} == {None, "no_label"}
    for decision in done.decisions:
        assert decision["triggered"]
        assert decision["stamp"] < decision["deadline"]
        assert decision["velocity"] == pytest.approx([1.5, 0, 0], abs=0.05)
    followed = {found["id"] for line in done.lines for found in line["detections"]}
    assert followed == {decision["id"] for decision in done.decisions if decision["sort_code"]}
    chutes = {decision["id"]: decision["chute"] for decision in done.decisions}
    decided = [found for line in done.lines for found in line["detections"] if found["decided"]]
    assert all(found["chute"] == chutes[found["id"]] for found in decided)


def test_a_label_keeps_its_code_as_it_leaves_the_view(replay):
    labels = [found for line in replay(messages(), "--json").lines for found in line["detections"]]
    leaving = [
        found for found in labels if found["this_frame"]["reason"] and found["bbox"][0] > 250
    ]
    assert leaving
    assert all(found["sort_code"] and not found["this_frame"]["sort_code"] for found in leaving)


def test_with_no_photo_eye_only_labels_are_decided(replay):
    done = replay(messages(), "--json", "--trigger-topic=")
    assert [decision["chute"] for decision in done.decisions] == [
        chute for chute in CHUTES if chute != "reject"
    ]


def test_decisions_after_the_last_good_frame_are_on_its_line(replay):
    stamps = STAMPS[: len(STAMPS) // 2]
    rows = messages(stamps)
    rows.append(("/camera/image_raw", rows[-1][1], ("sensor_msgs/msg/Image", b"\0\1\0\0cut")))
    done = replay(rows, "--json")
    assert len(done.lines) == len(stamps)
    assert len(done.decisions) == len(CHUTES)
    assert done.lines[-1]["decisions"][-1]["reason"] == "no_label"
    text = replay(rows).output
    assert text.count("  decided replay-") == len(CHUTES)
    assert f"{len(CHUTES)} decided: " in text


def test_the_results_bag_and_the_report_hold_the_decisions_and_no_frame(replay, tmp_path):
    (tmp_path / "routes.csv").write_text(
        f"segment1,chute\n{next(p for p in BELT.parcels if p.codes).codes[0].segments[0]},<b>东\n",
        encoding="utf-8",
    )
    results, page = tmp_path / "results.mcap", tmp_path / "page.html"
    done = replay(messages(), "--json", "--output", results, "--report", page)
    with open_bag(results) as bag:
        records = bag.records(["/waybill_sorter/decisions"])
        written = [decode(record, project_types()) for record in records]
        images = [name for name, topic in bag.topics.items() if topic.type_name.endswith("Image")]
        assert {"/trigger", "/belt_speed", "/tf", "/waybill_sorter/parcels"} <= set(bag.topics)
    assert images == ["/waybill_sorter/debug_image"]
    assert [(m.id, m.chute) for m in written] == [(d["id"], d["chute"]) for d in done.decisions]
    html = page.read_text(encoding="utf-8")
    assert all(decision["id"] in html for decision in done.decisions)
    assert "&lt;b&gt;东" in html
    assert ", unrouted</figcaption>" in html
    assert "No odometry" not in html


def test_a_baseline_notices_a_changed_route(replay, tmp_path):
    baseline, junit = tmp_path / "good.jsonl", tmp_path / "junit.xml"
    replay(messages(), "--save-baseline", baseline)
    replay(messages(), "--baseline", baseline)
    replay(messages(), "--baseline", baseline, "--junit", junit, "--param=reject_chute=9", status=3)
    failure = ET.parse(junit).find(".//failure").text
    assert 'decisions[0].chute was "reject" and is "9"' in failure


def test_options_that_cannot_be_meant_are_refused(replay, tmp_path):
    rows = messages(STAMPS[:1])
    assert "only for pallets" in replay(rows, "--target=0", status=2).output
    assert "also uses" in replay(rows, "--report", tmp_path / "routes.csv", status=2).output
