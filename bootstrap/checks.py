"""`./depot test`: lint, format, types, import rules, then the tests."""

from __future__ import annotations

import subprocess

from bootstrap.environment import CHECKOUT, Environment
from bootstrap.steps import say


def run_checks(environment: Environment, arguments: list[str]) -> int:
    """Run every check, even after one fails. Arguments other than `--full` go to pytest."""
    selection = [] if "--full" in arguments else ["-m", "not slow"]
    selection += [argument for argument in arguments if argument != "--full"]
    # Beside a sourced ROS, the `pytest` on PATH may be the system's, blind to this environment.
    module = [str(environment.python), "-m"]
    checks = {
        "lint": ["ruff", "check"],
        "format": ["ruff", "format", "--check"],
        "types": [*module, "mypy"],
        "imports": ["lint-imports", "--no-logo"],
        "tests": [*module, "pytest", *selection],
    }
    failed = []
    for name, command in checks.items():
        say(f"Checking {name} ...")
        if subprocess.call(command, cwd=CHECKOUT, env=environment.variables):
            failed.append(name)
    say(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0
