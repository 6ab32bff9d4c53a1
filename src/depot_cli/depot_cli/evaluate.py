"""`depot eval`: measure a detector on simulated scenes whose truth is exact."""

# Typer evaluates these annotations, so they are spelled as Python 3.8 needs them.
# ruff: noqa: FA100

import importlib
import json
from pathlib import Path
from typing import List, Optional

import typer

from depot_cli import options
from depot_cli.output import needing_extra

_TRIALS = typer.Argument(
    None,
    metavar="[TRIAL]...",
    help="Names or patterns, such as 'far-*' or '*'; the main ones unless set.",
    show_default=False,
)
_SCENES = typer.Option(1000, "--scenes", metavar="N", min=1, help="Scenes in each trial.")
_SEED = typer.Option(0, "--seed", metavar="N", min=0, help="Another seed gives other scenes.")
_JSON = typer.Option(False, "--json", help="Print one line of JSON for each trial.")
_DRAW = typer.Option(None, "--draw", metavar="DIR", help="Save each miss and wrong result there.")


def evaluate(
    kind: options.Kind = options.KIND,
    trials: Optional[List[str]] = _TRIALS,
    scenes: int = _SCENES,
    seed: int = _SEED,
    as_json: bool = _JSON,
    draw: Optional[Path] = _DRAW,
    param: Optional[List[str]] = options.PARAM,
    config: Optional[Path] = options.CONFIG,
) -> None:
    """Measure a detector on unseen simulated scenes."""
    from depot_cli.detectors import load_detector

    with needing_extra("eval"):
        from depot_training.trials import select_trials

        known = importlib.import_module(f"depot_training.{kind.value}.trials")
        evaluation = importlib.import_module(f"depot_training.{kind.value}.evaluation")

    detector = load_detector(kind)
    settings = options.chosen_settings(detector.defaults, detector.node_name, config, param, None)
    chosen = select_trials(known.TRIALS, trials or known.USUAL_TRIALS)
    pipeline = detector.make_pipeline(settings)
    if not as_json:
        typer.echo(evaluation.TABLE_HEAD)
    for trial in chosen:
        summary = evaluation.run_trial(pipeline, trial, scenes, seed, draw)
        typer.echo(json.dumps(summary) if as_json else evaluation.table_row(summary))
