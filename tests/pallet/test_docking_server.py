"""tests/ros/test_nav2.py runs the real server with these, where one is installed."""

import math

import pytest

from depot_core.errors import SettingsError
from depot_core.node_settings import NodeSettings
from depot_sim.world import pose
from pallet_perception.docking_server import Release, server_parameters
from pallet_perception.nav2 import docking_parameters
from pallet_perception.settings import PalletSettings

HUMBLE, HUMBLE_BRANCH = Release((0, 0, 2)), Release((0, 0, 2), is_humble_branch=True)
EARLY_JAZZY, JAZZY = Release((1, 3, 11)), Release((1, 3, 12))
FORKS = PalletSettings(
    fork_frame="forks", fork_length=1.0, fork_width=0.1, fork_thickness=0.04, fork_spacing=0.4
)
FRONT = pose(0.5, 0.1)
REAR = pose(yaw=math.pi) @ FRONT


def parameters(release, forks=FRONT, costmap="local_costmap", **frames):
    docking = docking_parameters(FORKS, forks)
    return server_parameters(docking, NodeSettings(**frames), release, costmap)


@pytest.mark.parametrize(
    ("release", "forks", "turns_round", "projection"),
    [
        (HUMBLE, FRONT, False, 0.25),
        (JAZZY, FRONT, False, 0.25),
        (HUMBLE, REAR, False, 0.25),
        (EARLY_JAZZY, REAR, True, -0.25),
        (HUMBLE_BRANCH, REAR, True, 0.25),
        (JAZZY, REAR, True, 0.25),
    ],
)
def test_each_release_stops_the_tips_at_the_standoff(release, forks, turns_round, projection):
    """For a pallet at the origin. The last two arguments are what that release does to a goal."""
    dock = parameters(release, forks)["pallet"]
    shift = pose(dock["external_detection_translation_x"], dock["external_detection_translation_y"])
    goal = pose(yaw=dock["external_detection_rotation_yaw"]) @ shift
    steered_for = goal @ pose(projection, yaw=math.pi * turns_round)
    tips = steered_for @ forks @ pose(FORKS.fork_length)
    assert tips[:2, [0, 3]].T.ravel() == pytest.approx([1, 0, 0.25 - FORKS.standoff, 0], abs=1e-9)
    stops_at = goal[0, 3] - dock["docking_threshold"]
    assert stops_at == pytest.approx(steered_for[0, 3] - 0.3)


def test_humble_gets_a_charging_dock_with_no_battery_and_a_database():
    humble, jazzy = parameters(HUMBLE), parameters(JAZZY)
    assert humble["pallet"]["plugin"].endswith("::SimpleChargingDock")
    assert humble["pallet"]["use_battery_status"] is False
    assert humble[humble["docks"][0]]["type"] in humble["dock_plugins"]
    assert jazzy["pallet"]["plugin"].endswith("::SimpleNonChargingDock")
    assert "docks" not in jazzy


def test_collisions_are_checked_unless_there_is_no_costmap():
    assert parameters(JAZZY)["controller"]["use_collision_detection"]
    assert not parameters(JAZZY, costmap="none")["controller"]["use_collision_detection"]


def test_frames_that_the_server_cannot_use_are_refused():
    assert parameters(JAZZY, base_frame="base_footprint")["base_frame"] == "base_footprint"
    with pytest.raises(SettingsError, match=r"0\.0\.2 judges arrival by 'base_link'"):
        parameters(HUMBLE, base_frame="base_footprint")
    with pytest.raises(SettingsError, match="'fixed_frame' is not set"):
        parameters(JAZZY, fixed_frame="")


@pytest.mark.parametrize(
    ("version", "library", "expected"),
    [
        ("0.0.2", "libpose_filter.so", HUMBLE),
        ("0.0.2", "libcontroller.so", HUMBLE_BRANCH),
        ("1.3.11", "libcontroller.so", EARLY_JAZZY),
    ],
)
def test_the_release_is_read_from_the_install(tmp_path, version, library, expected):
    for folder in ("share/opennav_docking", "lib"):
        (tmp_path / folder).mkdir(parents=True)
    manifest = f"<package><version>{version}</version></package>"
    (tmp_path / "share/opennav_docking/package.xml").write_text(manifest)
    (tmp_path / "lib" / library).touch()
    assert Release.installed_in(tmp_path) == expected
