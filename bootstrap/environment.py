"""The virtual environment under .depot/, and the Python packages in it."""

from __future__ import annotations

import os
import platform
import shutil
import sys
import uuid
from importlib import metadata
from pathlib import Path

from bootstrap import host
from bootstrap.steps import Steps, fingerprint, say

CHECKOUT = Path(__file__).resolve().parents[1]


class Environment:
    """One environment for each pairing of a Python with a ROS, so that switching rebuilds none."""

    def __init__(self) -> None:
        self.ros = host.sourced_ros()
        python = f"python{sys.version_info.major}.{sys.version_info.minor}"
        self.folder = CHECKOUT / ".depot" / (f"{python}-{self.ros}" if self.ros else python)
        self.prefix = self.folder / "venv"
        self.python = self.prefix / "bin" / "python"
        self.site_packages = self.prefix / "lib" / python / "site-packages"
        self.steps = Steps(self.folder)
        self.variables = dict(os.environ, VIRTUAL_ENV=str(self.prefix))
        self.prepend("PATH", self.python.parent)
        # Left by an outer run on the ROS wheels, it would stop ours from setting the library path.
        self.variables.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None)
        self._installing = self.folder / "installing"
        self._identity = self.prefix / "identity"

    def prepend(self, variable: str, path: Path) -> None:
        rest = self.variables.get(variable)
        self.variables[variable] = f"{path}{os.pathsep}{rest}" if rest else str(path)

    def fingerprint(self, *inputs: str | Path) -> str:
        """The inputs of a step, which include the virtual environment that it was done in."""
        return fingerprint(self._identity, *inputs)

    def create(self) -> None:
        # A virtual environment holds absolute paths, so a moved checkout needs a new one.
        origin = fingerprint(str(CHECKOUT), sys.base_prefix, platform.python_version())
        self.steps.ensure("venv", origin, self._create)
        if self._installing.exists() or not self.python.exists():
            self.steps.ensure("repair", uuid.uuid4().hex, self._repair)

    def install_project(self, extra: str = "") -> None:
        """Install the checkout, editable, with one of the extras in pyproject.toml."""
        title = f"Installing the `{extra}` extra" if extra else "Installing the runtime packages"
        target = f"{CHECKOUT}[{extra}]" if extra else str(CHECKOUT)
        constraints = CHECKOUT / "bootstrap" / "constraints.txt"
        self.steps.ensure(
            extra or "runtime",
            self.fingerprint(CHECKOUT / "pyproject.toml", constraints),
            lambda: self.pip_install(title, "--constraint", constraints, "--editable", target),
        )

    def pip_install(self, title: str, *arguments: str | Path) -> None:
        # A sourced ROS was compiled against the system's NumPy and breaks on another.
        keep = [f"numpy=={metadata.version('numpy')}"] if self.ros else []
        command = [self.python, "-m", "pip", "install", *keep, *arguments]
        self._installing.touch()
        try:
            self.steps.run(title, command, self.variables)
        except host.SetupError:
            self._installing.unlink()  # pip gave up by itself, which leaves nothing half written.
            raise
        self._installing.unlink()

    def _repair(self) -> None:
        """Start again after a killed pip, which can leave half a package that counts as whole."""
        # Asked again under the lock: the mark may have been that of a set-up still running.
        if self._installing.exists() or not self.python.exists():
            say("The last set-up did not finish.")
            self._create()

    def _create(self) -> None:
        host.require_venv()
        self._installing.touch()
        shutil.rmtree(self.prefix, ignore_errors=True)
        python = os.path.realpath(sys.executable)
        options = ["--system-site-packages"] if self.ros else []
        title = f"Creating an environment in {self.folder}"
        self.steps.run(title, [python, "-m", "venv", *options, self.prefix], self.variables)
        self._identity.write_text(uuid.uuid4().hex)
        self.pip_install("Updating pip", "pip>=24")
