"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator

import typer

from depot_core.errors import DepotError


def report_progress(message: str) -> None:
    typer.echo(message, err=True)


def report_warning(message: str) -> None:
    typer.secho(f"warning: {message}", err=True, fg="yellow")


def report_error(error: Exception | str) -> None:
    typer.secho(f"error: {error}", err=True, fg="red")


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the name of what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"install Depot Vision with its '{extra}' extra"
        raise DepotError(f"{error.name} is missing; {advice}") from error
