"""`depot detect waybill` and `depot replay waybill` from end to end, with the shipped models."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from belt_recordings import belt_messages
from depot_sim.parcels.belt import Belt, BeltPlan
from depot_sim.parcels.fonts import Fonts
from recordings import write_bag

WITHOUT_ROS = "import sys; sys.modules['rclpy'] = None; from depot_cli.main import main; main()"


@pytest.fixture(scope="module")
def belt():
    return Belt(BeltPlan(count=2, seed=1, size=(1200, 900)), Fonts.packaged())


@pytest.fixture
def depot(belt, tmp_path):
    routes = tmp_path / "routes.csv"
    routes.write_text(belt.routing_table(), encoding="utf-8")

    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT_ROS, *arguments, f"--param=routes={routes}"]
        done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=False)
        assert "Traceback" not in done.stderr, done.stderr
        return done, [json.loads(line) for line in done.stdout.splitlines()]

    return run


def test_pictures_and_a_video_give_the_chute_and_a_bad_file_spares_them(depot, belt, tmp_path):
    parcel, folder, drawn = belt.parcels[0], tmp_path / "面单", tmp_path / "drawn"
    pixels = belt.frame(belt.time_at(-parcel.outline.x)).pixels
    folder.mkdir()
    (folder / "1.png").write_bytes(b"not a picture")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).convert("RGB").save(folder / "2.JPG", exif=exif, quality=95)
    Image.fromarray(pixels.astype(np.uint16) * 16).save(folder / "3.tif")
    codec = cv2.VideoWriter_fourcc(*"FFV1")
    video = cv2.VideoWriter(str(folder / "4.mkv"), codec, 10, pixels.shape[::-1], isColor=False)
    video.write(pixels)
    video.write(pixels)
    video.release()

    done, lines = depot("detect", "waybill", folder, "--draw", drawn)
    assert done.returncode == 1
    assert "1.png: expected a JPEG" in done.stderr
    assert [(line.get("frame"), line["stamp"]) for line in lines] == [
        *[(None, None)] * 2,
        *[(0, 0.0), (1, 0.1)],
    ]
    for line in lines:
        (found,) = (one for one in line["detections"] if one["sort_code"] == parcel.codes[0].text)
        assert (found["chute"], found["reason"]) == (parcel.chute, None)
        assert found["bbox"][0] < 600 < found["bbox"][2]
    assert sorted(path.relative_to(drawn).as_posix() for path in drawn.rglob("*.png")) == [
        "2.result.png",
        "3.result.png",
        "4.frames/000000.result.png",
        "4.frames/000001.result.png",
    ]


def test_a_recorded_belt_is_sorted(depot, belt, tmp_path):
    rows = belt_messages(belt, np.arange(0.02, belt.duration, 0.06))
    done, lines = depot("replay", "waybill", write_bag(tmp_path / "belt", rows))
    assert done.returncode == 0
    chutes = [decision["chute"] for line in lines for decision in line["decisions"]]
    assert chutes == [parcel.chute for parcel in belt.parcels]
