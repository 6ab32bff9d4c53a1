"""The `depot` command. A command's module imports what is slow only when the command runs."""

from __future__ import annotations

import sys

import typer

from depot_cli import demo, detect, doctor, enrol, evaluate, models
from depot_cli.calibrate import command as calibrate
from depot_cli.output import report_error
from depot_cli.replay.command import replay
from depot_core.errors import DepotError

app = typer.Typer(
    name="depot",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def depot() -> None:
    """Depot Vision: warehouse perception for ROS 2."""


app.command()(demo.demo)
app.command()(detect.detect)
app.command()(replay)
app.command()(doctor.doctor)
app.add_typer(calibrate.app, name="calibrate")
app.add_typer(enrol.app, name="enrol")
app.command("eval")(evaluate.evaluate)
app.command()(models.synth)
app.command()(models.train)
app.command()(models.export)


def main() -> None:
    """Run the command line, showing expected faults with no traceback."""
    try:
        app(prog_name="depot")
    except DepotError as error:
        report_error(error)
        sys.exit(1)
