import re
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import cv2
import psutil
import pytest


@pytest.fixture
def demo(tmp_path, monkeypatch):
    """Starts the demo, and afterwards checks that nothing it started is left."""
    mark = uuid.uuid4().hex
    monkeypatch.setenv("DEPOT_TEST_MARK", mark)

    def start(*arguments):
        command = [sys.executable, "-m", "depot_cli", "demo", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=tmp_path, text=True, **pipes)

    yield start
    marked = [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("DEPOT_TEST_MARK") == mark
    ]
    _, alive = psutil.wait_procs(marked, timeout=60)
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_it_prints_poses_near_the_truth_and_saves_a_picture(demo, tmp_path):
    process = demo()
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    summary = re.search(r"(\d+) poses .* (\S+) mm across, (\S+) mm in range", output)
    poses, across, along = map(float, summary.groups())
    assert poses == len(re.findall(r"pallet_\d", output)) >= 10
    assert max(across, along) < 20
    assert "clear, blocked" in output
    assert cv2.imread(str(tmp_path / "runs" / "demo" / "pallet.png")).std() > 10


def test_it_fails_when_the_node_finds_nothing(demo):
    process = demo("pallet", "--param", "depth_unit=0.01")
    _, errors = process.communicate()
    assert process.returncode == 1
    assert "the node found no pallet" in errors


def test_it_says_why_the_node_did_not_start(demo):
    process = demo("--param", "model=/no/such.onnx")
    _, errors = process.communicate()
    assert process.returncode == 1
    assert "/no/such.onnx" in errors
    assert "Traceback" not in errors


def test_killing_it_ends_the_node_too(demo):
    with demo() as process:
        assert any("The node is active" in line for line in process.stderr)
        running = psutil.Process(process.pid)
        assert running.children()
        mapped = [Path(found.path) for found in running.memory_maps()]
        process.send_signal(signal.SIGKILL)
    # A killed process leaves its 32 MB of shared memory behind.
    for path in mapped:
        if re.fullmatch(r"/dev/shm/fastrtps_[0-9a-f]{16}", str(path)):
            path.unlink(missing_ok=True)
