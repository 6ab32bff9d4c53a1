"""The wheel on the Jetson TX2's software: Python 3.8, ONNX Runtime 1.11 and OpenCV 4.2."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from depot_core.files import write_image
from depot_sim.showcase import approach
from parcel_scenes import CARRIERS, parcel_photo
from recordings import FORMATS, drive, write_bag, write_folder

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
OLD_PACKAGES = ["onnxruntime==1.11.1", "numpy<2"]
OLD_OPENCV = "opencv-python-headless==4.2.0.34"


def run(*command):
    # A sourced ROS would lend its own Python's packages.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture(scope="module")
def old_prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python38")
    prefix = folder / "environment"
    if not shutil.which("micromamba"):
        pytest.skip("Python 3.8 comes from micromamba, which is not on PATH")
    try:
        run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "python=3.8", "pip")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"micromamba could not get Python 3.8: {error}")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    run(prefix / "bin" / "pip", "install", *OLD_PACKAGES, *folder.glob("*.whl"))
    # Afterwards, since rapidocr asks for a newer one. We use its weights and none of its code.
    run(prefix / "bin" / "pip", "install", OLD_OPENCV)
    return prefix


def test_it_finds_the_same_poses(old_prefix, tmp_path):
    for number, shot in enumerate(approach(3)):
        np.save(tmp_path / f"{number}.npy", shot.depth)
        points = np.dstack([shot.camera.ray_grid(), np.ones_like(shot.depth)])
        np.save(tmp_path / f"{number}_cloud.npy", (points * shot.depth[..., None]).reshape(-1, 3))
    camera = shot.camera
    calibration = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_matrix": [*map(float, (camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1))],
    }
    (tmp_path / "camera.yaml").write_text(yaml.safe_dump(calibration))

    def poses(*depot):
        output = run(*depot, "detect", "pallet", tmp_path, "--json", "--draw", tmp_path / "drawn")
        shutil.rmtree(tmp_path / "drawn")
        frames = map(json.loads, output.splitlines())
        return [[*d["position"], *d["orientation"]] for f in frames for d in f["detections"]]

    here = poses(sys.executable, "-m", "depot_cli")
    assert len(here) >= 10
    np.testing.assert_allclose(poses(old_prefix / "bin" / "depot"), here, atol=1e-3)


def test_it_reads_the_same_sort_codes(old_prefix, tmp_path):
    truths = []
    for number, carrier in enumerate(CARRIERS):
        picture, truth = parcel_photo(carrier, seed=number, degrees=40 * number)
        write_image(tmp_path / "in" / f"{number}.png", picture)
        truths.append(truth.code.text)

    def readings(*depot):
        output = run(*depot, "detect", "waybill", tmp_path / "in", "--json", "--draw", tmp_path)
        frames = map(json.loads, output.splitlines())
        return [(d["sort_code"], d["carrier"]) for f in frames for d in f["detections"]]

    here = readings(sys.executable, "-m", "depot_cli")
    assert [code for code, _ in here] == truths
    assert readings(old_prefix / "bin" / "depot") == here


def test_it_replays_bags_to_the_same_baseline(old_prefix, tmp_path):
    messages = list(drive(list(approach(6)), 6, hertz=5))
    bags = [write_bag(tmp_path / "a", messages, kind) for kind in FORMATS]
    bags.append(write_folder(tmp_path / "b", messages, compression="FILE"))
    here, old = [sys.executable, "-m", "depot_cli"], [old_prefix / "bin" / "depot"]
    replay, baseline = ["replay", "pallet", "--target", "0"], tmp_path / "baseline"
    run(*here, *replay, *bags, "--save-baseline", baseline)
    run(*old, *replay, *bags, "--baseline", baseline)
    run(*old, *replay, bags[0], "--output", tmp_path / "b.mcap", "--report", tmp_path / "b.html")
    assert run(*here, *replay, tmp_path / "b.mcap", "--json").count(b"\n") == 6


def test_the_code_that_needs_ros_compiles(old_prefix):
    packages = next(old_prefix.glob("lib/python3.8/site-packages"))
    names = ("depot_ros", "depot_cli", "pallet_perception", "waybill_sorter")
    sources = [packages / name for name in names]
    run(old_prefix / "bin" / "python", "-m", "compileall", "-qf", *sources)
