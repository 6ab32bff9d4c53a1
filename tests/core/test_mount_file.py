import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depot_core.errors import CalibrationError, DepotError
from depot_core.mount import Mount, read_mount, write_mount
from depot_sim.world import pose

TYPED = """\
format_version: 1
parent_frame: forks
camera_frame: camera_link
position: [0.1, -2e-2, 1]
orientation: [0, 0, 0.707, 0.707]
"""
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=60)
NAMES = st.from_regex(r"[a-zA-Z0-9_][a-z0-9_/]{0,8}", fullmatch=True)


@SEEDED
@given(
    st.tuples(*[st.floats(-5, 5)] * 3, *[st.floats(-3.2, 3.2)] * 3),
    st.lists(NAMES | st.sampled_from(["no", "1e3", "null"]), min_size=2, max_size=2, unique=True),
)
def test_a_mount_comes_back_as_it_was_written(tmp_path_factory, values, frames):
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    write_mount(path, Mount(*frames, pose(*values)), ["two\nlines: of remarks"])
    mount = read_mount(path)
    assert [mount.parent_frame, mount.camera_frame] == frames
    np.testing.assert_allclose(mount.pose, pose(*values), atol=1e-5)


def test_a_typed_file_with_rounded_numbers_gives_a_rigid_pose(tmp_path):
    (tmp_path / "mount.yaml").write_text(TYPED)
    found = read_mount(tmp_path / "mount.yaml").pose
    np.testing.assert_allclose(found, pose(0.1, -0.02, 1, yaw=np.pi / 2), atol=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format_version: 1", "format_version: 2", "has format 2"),
        ("format_version: 1", "image_width: 640", "`depot calibrate` did not write it"),
        ("position", "postion", "did you mean 'position'"),
        ("parent_frame: forks\n", "", "no parent_frame"),
        ("forks", "/forks", "leading slash"),
        ("forks", "camera_link", "its own parent"),
        ("[0.1, -2e-2, 1]", "[100, -20, 1000]", "in metres"),
        ("[0.1, -2e-2, 1]", "[0,1, -0,02, 1]", "3 numbers"),
        ("[0.1, -2e-2, 1]", "[.nan, 0, 0]", "3 numbers"),
        ("[0.1, -2e-2, 1]", "[true, 0, 0]", "3 numbers"),
        ("[0, 0, 0.707, 0.707]", "[0, 0, 1.57]", "4 numbers"),
        ("[0, 0, 0.707, 0.707]", "[0, 0, 0, 0]", "unit quaternion"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, cause):
    (tmp_path / "mount.yaml").write_text(TYPED.replace(old, new))
    with pytest.raises(CalibrationError, match=f"mount.yaml: .*{cause}"):
        read_mount(tmp_path / "mount.yaml")


@settings(SEEDED, max_examples=200)
@given(
    st.integers(0, len(TYPED)), st.integers(0, 12), st.text("0123456789.,:-[]{}e \nx", max_size=6)
)
def test_a_damaged_file_is_refused_or_gives_a_rigid_pose(tmp_path_factory, start, length, typed):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_text(TYPED[:start] + typed + TYPED[start + length :])
    try:
        rotation = read_mount(path).pose[:3, :3]
    except CalibrationError:
        return
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-9)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "mount.yaml").mkdir()
    with pytest.raises(DepotError, match="cannot write"):
        write_mount(tmp_path / "mount.yaml", Mount("forks", "camera_link", np.eye(4)))
    assert [path.name for path in tmp_path.iterdir()] == ["mount.yaml"]
