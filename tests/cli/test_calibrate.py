"""`depot calibrate pallet` on bags and files of a simulated truck."""

import re

import numpy as np
import pytest
from typer.testing import CliRunner

from depot_cli.main import app
from depot_core.cloud import OPTICAL_TO_X_FORWARD
from depot_core.errors import DepotError
from depot_core.mount import read_mount
from depot_sim.world import pose
from recordings import write_bag, write_folder
from standing_truck import (
    CAMERA,
    FORK_HEIGHT,
    FORK_PARAMETERS,
    FORKS_IN_BASE,
    GAP,
    LINK_IN_FORKS,
    OPTICAL_IN_LINK,
    Publications,
    usual_depths,
)

CARRIAGE = ("--on=carriage", f"--fork-height={FORK_HEIGHT}")
BEHIND = pose(-0.3, 0, FORK_HEIGHT - 0.12, yaw=np.pi)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "fleet" / "truck_7.yaml"


@pytest.fixture
def calibrate(output):
    def run(source, *arguments, forks=FORK_PARAMETERS):
        common = ["calibrate", "pallet", str(source), f"--gap={GAP}", f"--output={output}", *forks]
        return CliRunner().invoke(app, [*common, *arguments], catch_exceptions=False)

    return run


@pytest.fixture
def bag(tmp_path):
    def write(**changes):
        return write_bag(tmp_path / "truck", Publications(**{"mount": None, **changes}).rows())

    return write


def assert_mount(path, parent, camera_frame, truth):
    mount = read_mount(path)
    assert (mount.parent_frame, mount.camera_frame) == (parent, camera_frame)
    np.testing.assert_allclose(mount.pose[:3, 3], truth[:3, 3], atol=0.005)
    np.testing.assert_allclose(mount.pose[:3, :3], truth[:3, :3], atol=np.radians(0.15))


def test_a_carriage_camera_is_placed_by_the_top_of_its_drivers_frames(calibrate, output, tmp_path):
    folder = write_folder(tmp_path / "recorded", Publications(mount=None).rows("/truck_7"))
    result = calibrate(folder, *CARRIAGE)
    assert_mount(output, "forks", "tof_link", LINK_IN_FORKS)
    assert "warning" not in result.output
    for name, truth in (("pitch, down", np.degrees(0.15)), ("yaw, left", np.degrees(0.03))):
        value, margin = map(float, re.search(rf"{name} +(\S+) \+/- (\S+)", result.stdout).groups())
        assert abs(value - truth) <= margin + 0.01 < 0.25


@pytest.mark.parametrize(
    ("in_tf", "truth", "arguments"),
    [
        (FORKS_IN_BASE, FORKS_IN_BASE, []),
        (BEHIND, BEHIND, ["--base-height=0.12"]),
        (None, BEHIND, ["--heel-x=-0.3", "--forks-behind", "--base-height=0.12"]),
    ],
    ids=["in front", "behind", "behind, not in TF"],
)
def test_a_chassis_camera_hangs_from_the_base(calibrate, bag, output, in_tf, truth, arguments):
    calibrate(bag(forks=in_tf), "--on=chassis", *arguments)
    assert_mount(output, "base_link", "tof_link", truth @ LINK_IN_FORKS)


def test_a_wrong_mount_in_tf_does_not_sway_the_result_and_is_pointed_out(calibrate, bag, output):
    result = calibrate(bag(mount=pose(z=0.05, roll=1.5)), *CARRIAGE)
    assert_mount(output, "forks", "tof_link", LINK_IN_FORKS)
    assert "'tof_link' already hangs from 'forks'" in result.output


@pytest.mark.parametrize("axes", [np.eye(3), OPTICAL_TO_X_FORWARD], ids=["optical", "x-forward"])
def test_files_place_the_frame_that_their_points_are_in(calibrate, output, tmp_path, axes):
    rays = np.dstack([CAMERA.ray_grid(), np.ones((CAMERA.height, CAMERA.width))])
    for number, depth in enumerate(usual_depths()):
        np.save(tmp_path / f"{number}.npy", rays * depth[..., None] @ axes.T)
    (tmp_path / "9.npy").write_bytes(b"cut short")
    result = calibrate(tmp_path, *CARRIAGE, "--camera-frame=tof")
    truth = LINK_IN_FORKS @ OPTICAL_IN_LINK
    truth[:3, :3] = truth[:3, :3] @ axes.T
    assert_mount(output, "forks", "tof", truth)
    assert "1 of 5 frames were left out" in result.output


def test_a_file_is_replaced_only_on_request_and_only_by_a_result(calibrate, bag, output):
    output.parent.mkdir()
    output.write_text("another robot's")
    with pytest.raises(DepotError, match=r"exists.*--replace"):
        calibrate(bag(), *CARRIAGE)
    with pytest.raises(DepotError, match="no pallet"):
        calibrate(bag(depths=[usual_depths()[0] * 0]), *CARRIAGE, "--replace")
    assert output.read_text() == "another robot's"
    calibrate(bag(), *CARRIAGE, "--replace")
    assert_mount(output, "forks", "tof_link", LINK_IN_FORKS)


@pytest.mark.parametrize(
    ("changes", "arguments", "cause"),
    [
        ({"forks": None}, ["--on=chassis"], "give --heel-x"),
        ({"forks": FORKS_IN_BASE @ pose(pitch=0.035)}, CARRIAGE, "tilted by 2.0 degrees"),
        ({"frames": 0}, CARRIAGE, "no frames came"),
        ({"frame_id": "base_link"}, CARRIAGE, "a frame of the truck"),
        ({}, [*CARRIAGE, "--camera-frame=other"], "does not hang from 'other'"),
        ({}, [*CARRIAGE, "--gap=3"], "check --gap"),
    ],
)
def test_what_cannot_be_right_is_refused(calibrate, bag, output, changes, arguments, cause):
    with pytest.raises(DepotError, match=cause):
        calibrate(bag(**changes), *arguments)
    assert not output.exists()


def test_the_forks_must_be_described(calibrate, bag):
    with pytest.raises(DepotError, match="give --config with fork_frame"):
        calibrate(bag(), *CARRIAGE, forks=[])


@pytest.mark.parametrize(
    "arguments",
    [["--on=carriage"], ["--on=chassis", "--forks-behind"], [*CARRIAGE, "--gap=700"]],
)
def test_options_that_do_not_fit_are_usage_errors(calibrate, arguments):
    assert calibrate("unread.mcap", *arguments).exit_code == 2
