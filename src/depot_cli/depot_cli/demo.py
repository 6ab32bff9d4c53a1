"""`depot demo`: real nodes at work in a simulated depot."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

from pathlib import Path
from typing import List, Optional

import typer

from depot_cli import options
from depot_core.errors import DepotError

_KIND = typer.Argument(options.Kind.PALLET, metavar="[KIND]", help="pallet or waybill.")
_PICTURE = typer.Option(
    None,
    "--picture",
    metavar="FILE",
    help="Where to save it, with any animation beside it; runs/demo/KIND.png unless set.",
)


def demo(
    kind: options.Kind = _KIND,
    picture: Optional[Path] = _PICTURE,
    param: Optional[List[str]] = options.PARAM,
) -> None:
    """Run a whole job in simulation, and compare the node's results with the truth."""
    try:
        if kind is options.Kind.PALLET:
            from depot_cli.pick_demo.run import run
        else:
            from depot_cli.sort_demo.run import run
    except ModuleNotFoundError as error:
        raise DepotError(
            f"the demo needs ROS 2 and the `sim` extra, and {error.name} is missing; "
            "`./depot demo` in a checkout sets them up"
        ) from error

    run(picture or Path("runs", "demo", f"{kind.value}.png"), param or [])
