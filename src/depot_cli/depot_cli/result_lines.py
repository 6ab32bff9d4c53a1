"""One frame's result on standard output."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Mapping, Sequence

import typer


def print_json(source: Path, frame: Any, latency_ms: float, fields: Mapping[str, Any]) -> None:
    line = {
        "source": str(source),
        "stamp": frame.stamp,
        "frame_id": frame.frame_id or None,
        "latency_ms": round(latency_ms, 3),
        **fields,
    }
    typer.echo(json.dumps(line))


def print_text(heading: str, latency_ms: float, lines: Sequence[str]) -> None:
    """The heading may hold a file's name, which need not be valid text."""
    typer.echo("\n  ".join([f"{typer.format_filename(heading)} ({latency_ms:.1f} ms)", *lines]))
