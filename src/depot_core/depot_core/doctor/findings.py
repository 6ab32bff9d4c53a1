"""What a check reports."""

from __future__ import annotations

from typing import NamedTuple

CHECKS = (
    "bag",
    "camera",
    "qos",
    "calibration",
    "units",
    "range",
    "frames",
    "clocks",
    "inference",
    "node",
)


class Finding(NamedTuple):
    """One thing that is wrong."""

    level: str
    """`error` if results are missing or wrong for it, and `warning` if they may be."""
    check: str
    """One of CHECKS."""
    problem: str
    remedy: str


def error(check: str, problem: str, remedy: str) -> Finding:
    return Finding("error", check, problem, remedy)


def warning(check: str, problem: str, remedy: str) -> Finding:
    return Finding("warning", check, problem, remedy)
