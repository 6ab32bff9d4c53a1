"""One frame's result on standard output."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Mapping, Sequence

import typer


def print_json(
    source: Path, number: int | None, frame: Any, latency_ms: float, fields: Mapping[str, Any]
) -> None:
    """`number` is the frame's, in a bag or a video."""
    line = {
        "source": str(source),
        "stamp": frame.stamp,
        "frame_id": frame.frame_id or None,
        "latency_ms": round(latency_ms, 3),
        **({} if number is None else {"frame": number}),
        **fields,
    }
    typer.echo(json.dumps(line))


def print_text(
    source: Path, number: int | None, seconds: float, latency_ms: float, lines: Sequence[str]
) -> None:
    heading = typer.format_filename(source)  # A file's name need not be valid text.
    if number is not None:
        heading += f", frame {number} at {seconds:.3f} s"
    typer.echo("\n  ".join([f"{heading} ({latency_ms:.1f} ms)", *lines]))
