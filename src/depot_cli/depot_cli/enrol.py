"""`depot enrol`: teach a detector something new from one example."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, List, Optional, Tuple

import typer

from depot_cli import options
from depot_cli.output import report_warning

if TYPE_CHECKING:
    from depot_core.turned_box import TurnedBox

app = typer.Typer(
    help="Teach a detector something new from one example, with no training.",
    subcommand_metavar="KIND ...",
    no_args_is_help=True,
    rich_markup_mode=None,
)
_NUMBER = r"\s*([0-9]{1,5}(?:\.[0-9]+)?)\s*"


def _box_option(name: str, meaning: str) -> Any:
    return typer.Option(None, name, metavar="X,Y,W,H[,DEG]", help=meaning)


_PHOTO = typer.Argument(..., metavar="PHOTO", help="One whole label, at any angle.")
_NAME = typer.Option(..., "--name", metavar="NAME", help="A new carrier, or a known one to extend.")
_INTO = typer.Option(..., "--into", metavar="DIR", help="The folder of the `carriers` setting.")
_CODE = typer.Option(None, "--code", metavar="TEXT", help="The sort code, exactly as printed.")
_PATTERN = typer.Option(None, "--pattern", metavar="P", help="Its pattern; derived unless set.")
_SIZE = typer.Option(None, "--size", metavar="WxH", help="The label's size in millimetres.")
_LOGO_BOX = _box_option(
    "--logo-box", "Where a logo is: centre and size in pixels, degrees anticlockwise; repeatable."
)
_BARCODE_BOX = _box_option("--barcode-box", "Where the barcode is.")
_CODE_BOX = _box_option("--code-box", "Where the code is.")
_DRAW = typer.Option(None, "--draw", metavar="DIR", help="Save the stored logo there, to check it.")


@app.command()
def waybill(
    photo: Path = _PHOTO,
    name: str = _NAME,
    into: Path = _INTO,
    code: Optional[str] = _CODE,
    pattern: Optional[str] = _PATTERN,
    size: Optional[str] = _SIZE,
    logo_box: Optional[List[str]] = _LOGO_BOX,
    barcode_box: Optional[str] = _BARCODE_BOX,
    code_box: Optional[str] = _CODE_BOX,
    draw: Optional[Path] = _DRAW,
    param: Optional[List[str]] = options.PARAM,
    config: Optional[Path] = options.CONFIG,
) -> None:
    """A carrier, or another layout or shape of code for a known one."""
    from depot_cli.detectors import load_detector
    from depot_core.files import write_image
    from depot_core.picture_files import frame_from_picture
    from waybill_sorter.enrol import Request, enrol

    request = Request(
        name,
        code,
        pattern,
        _size(size) if size else None,
        tuple(map(_box, logo_box or ())),
        _box(barcode_box) if barcode_box else None,
        _box(code_box) if code_box else None,
    )
    detector = load_detector(options.Kind.WAYBILL)
    settings: Any = options.chosen_settings(
        detector.defaults, detector.node_name, config, param, None
    )
    done = enrol(frame_from_picture(photo), request, into, settings)
    typer.echo(f"{done.name}: read {done.code} as {' | '.join(done.segments)}")
    typer.echo(f"pattern: {done.pattern} ({'added' if done.is_new_pattern else 'already known'})")
    if done.layout:
        width, height = done.layout.size
        typer.echo(f"layout: {width:.0f}x{height:.0f} mm, logos: {len(done.layout.logos)} (added)")
    elif done.no_layout:
        report_warning(f"no layout: {done.no_layout}. Such labels are read by their patterns alone")
    else:
        typer.echo("layout: already known")
    if done.layout or done.is_new_pattern:
        typer.echo(f"wrote {done.path}; use it with --param carriers={into}")
    else:
        typer.echo("nothing was written")
    if draw and done.layout:
        write_image(draw / f"{done.path.stem}_logo.png", done.layout.logo_picture)


def _size(text: str) -> Tuple[float, float]:
    from waybill_sorter.carrier import LABEL_SIDES

    least, most = LABEL_SIDES
    sides = re.fullmatch(rf"{_NUMBER}[xX\u00d7*]{_NUMBER}", text)
    if not sides or not all(least <= float(side) <= most for side in sides.groups()):
        raise typer.BadParameter(f"--size is like 76x130, in millimetres from {least} to {most}")
    return float(sides[1]), float(sides[2])


def _box(text: str) -> "TurnedBox":
    from depot_core.turned_box import TurnedBox

    found = re.fullmatch(",".join([_NUMBER] * 4) + rf"(?:,\s*(-?){_NUMBER})?", text)
    if not found or min(float(found[3]), float(found[4])) < 4:
        raise typer.BadParameter(f"a box is X,Y,W,H[,DEG], at least 4 pixels a side, not '{text}'")
    x, y, width, height = map(float, found.groups()[:4])
    degrees = float(found[5] + found[6]) if found[6] else 0.0
    return TurnedBox(x, y, width, height, -math.radians(degrees))
