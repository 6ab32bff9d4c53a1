"""Prepare what a command needs, and no more, then hand over to it."""

from __future__ import annotations

import os
import signal

from bootstrap import ros
from bootstrap.checks import run_checks
from bootstrap.environment import Environment
from bootstrap.host import SetupError
from bootstrap.steps import say

NEEDS_ROS = {"demo", "exec", "test"}
# With no bag or file, which leaves so many operands, these listen to the live system.
LIVE_WITH_OPERANDS = {"calibrate": 1, "doctor": 0}
SWITCHES = {"--", "--forks-behind", "--json", "--replace", "--strict"}
"""Their options that take no value."""
EXTRAS = {
    "demo": ["sim"],
    "eval": ["eval"],
    "exec": ["sim"],
    "export": ["train"],
    "synth": ["sim"],
    "test": ["dev", "train", "sim"],
    "train": ["train"],
}
CHECKOUT_COMMANDS = """\
In a checkout, ./depot also has:
  test [--full] [PYTEST ARGS]   lint, types and tests; --full adds the slow ones
  exec CMD...                   run a command in the prepared environment"""


def main(arguments: list[str]) -> int:
    try:
        return _run(arguments)
    except SetupError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("Interrupted.")
        return 128 + signal.SIGINT


def _run(arguments: list[str]) -> int:
    command, *rest = arguments or ["--help"]
    if command == "exec" and not rest:
        raise SetupError("exec needs a command, as in `./depot exec python`.")
    environment = _prepare(command, needs_ros(command, rest))
    if command == "test":
        return run_checks(environment, rest)
    if command == "--help":
        print(CHECKOUT_COMMANDS, flush=True)
    program = rest if command == "exec" else [str(environment.prefix / "bin/depot"), command, *rest]
    try:
        os.execvpe(program[0], program, environment.variables)
    except OSError as error:
        raise SetupError(f"Cannot run {program[0]}: {error.strerror}") from error


def needs_ros(command: str, rest: list[str]) -> bool:
    if command not in LIVE_WITH_OPERANDS or "--help" in rest:
        return command in NEEDS_ROS or "--publish" in rest
    operands, words = 0, iter(rest)
    for word in words:
        if not word.startswith("--"):
            operands += 1
        elif "=" not in word and word not in SWITCHES:
            next(words, None)
    return operands == LIVE_WITH_OPERANDS[command]


def _prepare(command: str, with_ros: bool) -> Environment:
    environment = Environment()
    if with_ros:
        ros.require_support(environment)
    environment.create()
    environment.install_project()
    for extra in EXTRAS.get(command, []):
        environment.install_project(extra)
    if with_ros:
        ros.prepare(environment)
    return environment
