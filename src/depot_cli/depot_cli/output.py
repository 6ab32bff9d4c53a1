"""Results go to standard output, and everything else to standard error."""

import typer


def report_progress(message: str) -> None:
    typer.echo(message, err=True)


def report_error(error: Exception) -> None:
    typer.secho(f"error: {error}", err=True, fg="red")
