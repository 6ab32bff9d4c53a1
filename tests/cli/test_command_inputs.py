import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from depot_cli.options import chosen_settings
from depot_cli.sources import DepthReader, files_in, picture_paths
from depot_core.errors import CalibrationError, FrameError
from depot_core.files import write_atomically
from depot_core.settings import DepthSettings
from depth_samples import CAMERA, metres, points_on, write_calibration


@pytest.mark.parametrize("arguments", [["--help"], ["detect", "--help"]])
def test_help_imports_nothing_slow(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "depot_cli", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "cv2", "onnxruntime", "torch", "rclpy"}
    assert "detect" in done.stdout


def test_later_options_override_the_nodes_file(tmp_path):
    config = tmp_path / "node.yaml"
    config.write_text(
        "finder: {ros__parameters: {autostart: true, min_score: 0.1, threads: 4, provider: cpu}}"
    )
    chosen = chosen_settings(DepthSettings(), "finder", config, ["min_score=0.2", "threads=3"], 2)
    assert chosen == DepthSettings(min_score=0.2, threads=2, provider="cpu")
    assert chosen_settings(DepthSettings(), "finder", config, None, None).threads == 4


def test_a_folder_gives_its_inputs_in_counting_order(tmp_path):
    wanted = ["2.png", "10.PNG", "deeper/1.pcd"]
    for name in [*wanted, "camera.yaml", "._2.png", ".cache/3.png", "2.result.png"]:
        write_atomically(tmp_path / name, b"")
    assert files_in(tmp_path, (".png", ".pcd")) == [tmp_path / name for name in wanted]


def test_a_folder_with_no_inputs_is_an_error(tmp_path):
    with pytest.raises(FrameError, match=r"has no \.png files"):
        files_in(tmp_path, (".png",))


def test_no_two_inputs_share_a_picture():
    names = ["in/a/0.png", "in/b/0.png", "in/b/0.pcd", "in/b/0-2.png", "in/a/0.png"]
    pictures = picture_paths([Path(name) for name in names], Path("out"))
    assert [picture.as_posix() for picture in pictures.values()] == [
        "out/a/0.result.png",
        "out/b/0.result.png",
        "out/b/0-2.result.png",
        "out/b/0-2-2.result.png",
    ]


def test_the_given_calibration_wins_over_the_one_beside_the_file(tmp_path):
    np.save(tmp_path / "depth.npy", metres())
    write_calibration(tmp_path / "camera.yaml")
    other = CAMERA.cropped(2, 0, CAMERA.width, CAMERA.height)
    given = write_calibration(tmp_path / "other.yaml", other)
    assert DepthReader(DepthSettings(), None).read(tmp_path / "depth.npy").camera == CAMERA
    assert DepthReader(DepthSettings(), given).read(tmp_path / "depth.npy").camera == other


def test_only_images_need_a_calibration(tmp_path):
    np.save(tmp_path / "depth.npy", metres())
    np.save(tmp_path / "cloud.npy", points_on(CAMERA.ray_grid(), metres()))
    reader = DepthReader(DepthSettings(), None)
    np.testing.assert_array_equal(reader.read(tmp_path / "cloud.npy").depth, metres())
    with pytest.raises(CalibrationError, match=r"depth\.npy: .*--camera-info"):
        reader.read(tmp_path / "depth.npy")
