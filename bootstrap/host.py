"""What this machine offers, with a named error for each thing that it lacks."""

from __future__ import annotations

import os
import platform
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

OLDEST_WHEEL_PYTHON = (3, 10)
NEWEST_WHEEL_PYTHON = (3, 13)


class SetupError(Exception):
    """The environment cannot be prepared. The message says what to do about it."""


def sourced_ros() -> str | None:
    """The name of the ROS 2 distribution sourced in this shell, if there is one."""
    if os.environ.get("ROS_VERSION") != "2":
        return None
    distribution = os.environ.get("ROS_DISTRO", "ros2")
    if find_spec("rclpy") is None:
        raise SetupError(
            f"ROS 2 {distribution} is sourced, but {sys.executable} cannot import its rclpy. "
            "Put the Python that ROS was built for first on PATH, or use a shell without ROS."
        )
    return distribution


def require_venv() -> None:
    if find_spec("ensurepip") is None:
        raise SetupError("Python cannot make virtual environments. Install python3-venv.")


def require_wheel_support() -> None:
    """Refuse a machine for which nobody has built the ROS 2 wheels."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise SetupError(
            f"The ROS 2 wheels exist for Linux on x86_64, not {sys.platform} on "
            f"{platform.machine()}. Install ROS 2 and source it first."
        )
    if not OLDEST_WHEEL_PYTHON <= sys.version_info[:2] <= NEWEST_WHEEL_PYTHON:
        raise SetupError(
            f"The ROS 2 wheels need Python 3.10 to 3.13, and this is {platform.python_version()}. "
            "Run, for example, `python3.12 depot ...`, or source a ROS 2 install first."
        )


def require_compiler() -> None:
    """Refuse a machine that cannot build message packages."""
    for variable, default, language in (("CC", "cc", "C"), ("CXX", "c++", "C++")):
        compiler = (os.environ.get(variable) or default).split()[0]
        if shutil.which(compiler) is None:
            raise SetupError(
                f"Building the ROS messages needs a {language} compiler, and `{compiler}` is not "
                "on PATH. Install build-essential."
            )
    if not Path(sysconfig.get_config_var("INCLUDEPY"), "Python.h").exists():
        raise SetupError("Building the ROS messages needs Python.h. Install python3-dev.")
