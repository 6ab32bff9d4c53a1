"""A node in a process of its own."""

from __future__ import annotations

import ctypes
import signal
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Sequence

_PR_SET_PDEATHSIG = 1
_STOP_SECONDS = 30


class NodeProcess:
    """It ends with its parent, even one that is killed."""

    def __init__(self, command: Sequence[str]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="depot-")
        self._log = Path(self._folder.name, "output")
        end_with_parent = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGINT))
        with self._log.open("wb") as log:
            self.popen = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                preexec_fn=end_with_parent,  # noqa: PLW1509 - one system call, which takes no lock.
            )

    def output(self) -> str:
        """Everything that it has printed so far."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def stop(self, number: signal.Signals = signal.SIGINT) -> int:
        """Its exit status."""
        self.popen.send_signal(number)
        try:
            return self.popen.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            return self.popen.wait()

    def close(self) -> None:
        self.stop()
        self._folder.cleanup()
