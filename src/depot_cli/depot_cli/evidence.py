"""Evidence from a bag or, with none, from the live system. Only the latter loads ROS."""

from __future__ import annotations

from pathlib import Path

from depot_cli.output import report_progress
from depot_core.errors import DepotError
from depot_core.evidence.digest import Evidence, Scope, evidence_from_bag


def gather(bag: Path | None, scope: Scope) -> Evidence:
    if bag is not None:
        return evidence_from_bag(bag, scope)
    try:
        from depot_ros.live.observer import evidence_from_live_system
    except ModuleNotFoundError as error:
        raise DepotError(
            f"a live system needs ROS 2, and {error.name} is missing; source ROS, or give a bag"
        ) from error
    report_progress(f"Listening for {scope.seconds:g} s ...")
    return evidence_from_live_system(scope)
