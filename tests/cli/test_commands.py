"""The commands from end to end, with the shipped models."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import yaml
from pypcd4 import PointCloud

from depot_core.transforms import matrix_from_quaternion
from depot_training.recipe import load_recipe
from pallet_scenes import CAMERA, room, view


def depot(*arguments):
    command = [sys.executable, "-m", "depot_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def shot(tmp_path):
    """One view saved as a PNG, two NPYs and a PCD, with its calibration."""
    shot = view(room(), bearing=12)
    points = np.dstack([CAMERA.ray_grid(), np.ones_like(shot.depth)]) * shot.depth[..., None]
    cv2.imwrite(str(tmp_path / "a.png"), np.rint(shot.depth * 1000).astype(np.uint16))
    np.save(tmp_path / "b.npy", shot.depth)
    np.save(tmp_path / "c.npy", points)
    PointCloud.from_xyz_points(points[shot.depth > 0].astype(np.float32)).save(tmp_path / "d.pcd")
    matrix = [CAMERA.fx, 0, CAMERA.cx, 0, CAMERA.fy, CAMERA.cy, 0, 0, 1]
    calibration = {"image_width": 320, "image_height": 240, "camera_matrix": {"data": matrix}}
    (tmp_path / "camera.yaml").write_text(yaml.safe_dump(calibration))
    return shot


def test_every_format_gives_the_true_pose_and_a_bad_file_spares_the_rest(shot, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    run = depot("detect", "pallet", tmp_path, "--json", "--draw", tmp_path / "drawn")
    assert run.returncode == 1
    assert "broken.png" in run.stderr
    assert "inference provider" in run.stderr
    frames = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(frames) == len(list((tmp_path / "drawn").iterdir())) == 4
    for frame in frames:
        (pallet,) = frame["detections"]
        np.testing.assert_allclose(pallet["position"], shot.faces[0].position, atol=0.006)
        rotation = matrix_from_quaternion(pallet["orientation"])
        np.testing.assert_allclose(rotation, shot.faces[0].rotation, atol=0.01)
        assert [pocket["clear"] for pocket in pallet["pockets"]] == [True, True]


@pytest.mark.usefixtures("shot")
def test_a_setting_reaches_the_pipeline(tmp_path):
    run = depot("detect", "pallet", tmp_path / "a.png", "--json", "--param", "max_yaw=5")
    frame = json.loads(run.stdout)
    assert frame["detections"] == []
    assert "turned" in frame["unconfirmed"][0]["reason"]


def test_eval_prints_a_row_for_each_trial():
    table = depot("eval", "pallet", "*-176", "--scenes", 2).stdout
    assert all(f"| {name}-176" in table for name in ("core", "empty", "far", "wide"))
    figures = json.loads(depot("eval", "pallet", "core-176", "--scenes", 10, "--json").stdout)
    assert figures["scenes"] == 10
    assert figures["across"] < 10
    assert "no trial matches" in depot("eval", "pallet", "nonsense").stderr


@pytest.mark.usefixtures("shot")
def test_a_recipe_becomes_a_model_that_detect_takes(tmp_path):
    recipe = load_recipe("pallet")
    recipe["data"]["examples"] = 20
    recipe["training"].update(steps=2, batch=2)
    path, data, checkpoint, model = (tmp_path / n for n in ("r.yaml", "data", "r.pt", "r.onnx"))
    path.write_text(yaml.safe_dump(recipe))
    for command in (
        ("synth", path, data),
        ("train", path, data, "--checkpoint", checkpoint),
        ("export", checkpoint, model),
        ("detect", "pallet", tmp_path / "a.png", "--param", f"model={model}"),
    ):
        run = depot(*command)
        assert run.returncode == 0, run.stderr
