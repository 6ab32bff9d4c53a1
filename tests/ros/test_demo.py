import re
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import cv2
import psutil
import pytest
from PIL import Image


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


def test_it_picks_a_pallet_and_saves_a_picture_and_an_animation(demo, tmp_path):
    process = demo()
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert re.search("approaching.*entering.*predicted.*inserted.*carrying", output, re.DOTALL)
    summary = re.search(r"(\S+) mm across, (\S+) mm in range", output)
    assert max(abs(float(error)) for error in summary.groups()) < 5
    assert cv2.imread(str(tmp_path / "runs" / "demo" / "pallet.png")).std() > 10
    with Image.open(tmp_path / "runs" / "demo" / "pallet.gif") as animation:
        assert animation.n_frames > 30


def test_it_fails_when_the_node_finds_nothing(demo):
    process = demo("pallet", "--param", "depth_unit=0.01")
    _, errors = process.communicate()
    assert process.returncode == 1
    assert "no pallet fits the request" in errors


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


def test_it_sorts_a_belt_and_saves_a_picture(demo, tmp_path):
    process = demo("waybill")
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert re.search(r"1[012] of 12 parcels went where they should", output)
    assert "0 misrouted, 0 decided twice, 0 never, 0 late" in output
    assert cv2.imread(str(tmp_path / "runs" / "demo" / "waybill.png")).std() > 10


@pytest.mark.slow
def test_it_fails_when_a_parcel_is_misrouted(demo, tmp_path):
    (tmp_path / "wrong.csv").write_text("segment1,chute\n*,99\n")
    process = demo("waybill", "--param", "routes=wrong.csv")
    _, errors = process.communicate()
    assert process.returncode == 1
    assert re.search(r"not sorted: \d+ misrouted", errors)
