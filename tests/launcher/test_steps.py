import os
import sys
import threading

import pytest

from bootstrap.host import SetupError
from bootstrap.steps import Steps, fingerprint


def test_a_step_runs_again_only_when_its_inputs_change(tmp_path):
    runs = []
    for inputs in ("a", "a", "b", "b", "a"):
        Steps(tmp_path).ensure("step", inputs, lambda inputs=inputs: runs.append(inputs))
    assert runs == ["a", "b", "a"]


def test_an_interrupted_step_counts_for_neither_old_nor_new_inputs(tmp_path):
    def interrupted():
        raise KeyboardInterrupt

    runs = []
    Steps(tmp_path).ensure("step", "old", lambda: runs.append("old"))
    with pytest.raises(KeyboardInterrupt):
        Steps(tmp_path).ensure("step", "new", interrupted)
    Steps(tmp_path).ensure("step", "old", lambda: runs.append("old"))
    assert runs == ["old", "old"]


def test_a_second_launcher_waits_and_does_not_repeat_the_step(tmp_path, capsys):
    runs = []
    second = threading.Thread(
        target=Steps(tmp_path).ensure, args=("step", "a", lambda: runs.append("second"))
    )

    def first():
        second.start()
        while second.is_alive() and "Waiting for another" not in capsys.readouterr().err:
            second.join(0.01)
        runs.append("first")

    Steps(tmp_path).ensure("step", "a", first)
    second.join()
    assert runs == ["first"]


def test_a_failed_command_shows_the_end_of_its_output(tmp_path, capsys):
    command = [sys.executable, "-c", "raise SystemExit('no such wheel')"]
    with pytest.raises(SetupError, match=r"(?s)Installing failed.*no such wheel"):
        Steps(tmp_path).run("Installing", command, os.environ)
    assert not capsys.readouterr().out


def test_a_fingerprint_follows_content_and_not_time(tmp_path):
    message = tmp_path / "Pallet.msg"
    message.write_text("string id")
    before = fingerprint(tmp_path)
    os.utime(message, (0, 0))
    assert fingerprint(tmp_path) == before
    message.write_text("int32 id")
    assert fingerprint(tmp_path) != before
