import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bootstrap import host

CHECKOUT = Path(__file__).parents[2]


def launch(checkout, *arguments, cwd=None, **variables):
    return subprocess.run(
        [sys.executable, checkout / "depot", *arguments],
        cwd=cwd,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.fixture
def fresh_checkout(tmp_path):
    copy = tmp_path / "check out"
    ignored = shutil.ignore_patterns(".*", "__pycache__", "build", "install", "log", "runs")
    shutil.copytree(CHECKOUT, copy, ignore=ignored)
    return copy


@pytest.mark.skipif(
    CHECKOUT / ".depot" not in Path(sys.prefix).parents, reason="not run through ./depot"
)
def test_exec_works_from_any_directory_with_no_further_set_up(tmp_path):
    script = "import os, rclpy, depot_msgs.msg; print(os.getcwd()); raise SystemExit(7)"
    result = launch(CHECKOUT, "exec", "python", "-c", script, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (7, f"{tmp_path}\n", "")
    missing = launch(CHECKOUT, "exec", "no-such-program")
    assert missing.returncode == 1
    assert "Cannot run no-such-program" in missing.stderr


def test_a_missing_compiler_is_named_before_anything_is_downloaded(fresh_checkout):
    result = launch(fresh_checkout, "demo", CXX="no-such-compiler")
    assert result.returncode == 1
    assert "needs a C++ compiler, and `no-such-compiler` is not on PATH" in result.stderr
    assert not (fresh_checkout / ".depot").exists()


@pytest.mark.parametrize("version", [(3, 9, 0), (3, 14, 0)])
def test_a_python_with_no_ros_wheels_is_named(monkeypatch, version):
    monkeypatch.setattr(sys, "version_info", version)
    with pytest.raises(host.SetupError, match="wheels"):
        host.require_wheel_support()


@pytest.mark.slow
def test_a_killed_set_up_is_repaired_by_the_next_run(fresh_checkout):
    command = [sys.executable, fresh_checkout / "depot", "detect", "--help"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        assert any("Installing the runtime" in line for line in first.stderr)
        first.kill()
    second = launch(fresh_checkout, "detect", "--help")
    assert second.returncode == 0, second.stderr
    assert "did not finish" in second.stderr
    assert launch(fresh_checkout, "detect", "--help").stderr == ""
