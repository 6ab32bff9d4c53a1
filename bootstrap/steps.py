"""Set-up steps that run once for given inputs, one process at a time, and survive being killed."""

from __future__ import annotations

import fcntl
import hashlib
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence

from bootstrap.host import SetupError

PROGRESS_PERIOD = 10
LOG_TAIL_BYTES = 3000


def say(text: str) -> None:
    print(f"depot: {text}", file=sys.stderr, flush=True)


def fingerprint(*inputs: str | Path) -> str:
    """A digest of strings, files and folders. Only content and names count, never times."""
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, str):
            digest.update(item.encode() + b"\0")
            continue
        for path in sorted(item.rglob("*")) if item.is_dir() else [item]:
            if path.is_file():
                digest.update(path.name.encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()


class Steps:
    """Remembers, in a folder of stamps, which steps have finished and for what inputs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._log = folder / "setup.log"
        self._held: tuple[int, ...] = ()

    def ensure(self, name: str, inputs: str, action: Callable[[], None]) -> None:
        """Run `action` unless it last finished with the same `inputs`."""
        stamp = self._folder / f"{name}.done"

        def finished() -> bool:
            return stamp.exists() and stamp.read_text() == inputs

        if finished():
            return
        with self._lock():
            if not finished():
                stamp.unlink(missing_ok=True)
                action()
                stamp.write_text(inputs)

    def run(self, title: str, command: Sequence[str | Path], variables: Mapping[str, str]) -> None:
        """Run a command with its output in the log and signs of life on standard error."""
        say(f"{title} ...")
        started = time.monotonic()
        # The command inherits the lock, so that one which outlives a killed launcher keeps it.
        with self._log.open("wb") as log, subprocess.Popen(
            command,
            env=variables,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            pass_fds=self._held,
        ) as process:
            while not _ends_within(process, PROGRESS_PERIOD):
                say(f"  still at it after {time.monotonic() - started:.0f} s")
        if process.returncode:
            tail = self._log.read_bytes()[-LOG_TAIL_BYTES:].decode(errors="replace")
            raise SetupError(f"{title} failed. The end of {self._log}:\n{tail}")

    @contextmanager
    def _lock(self) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say("Waiting for another ./depot to finish its set-up ...")
                fcntl.flock(lock, fcntl.LOCK_EX)
            self._held = (lock.fileno(),)
            yield


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True
