"""The waybill demo: a belt of parcels, sorted as it runs, and compared with the truth."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Sequence

from depot_cli.output import report_progress
from depot_cli.sort_demo.picture import Album
from depot_cli.sort_demo.rig import decision_in, open_rig
from depot_core.errors import DepotError
from depot_core.files import write_image
from depot_sim.parcels.belt import Belt, BeltPlan, Stop
from depot_sim.parcels.belt_score import Score
from depot_sim.parcels.fonts import Fonts
from waybill_sorter.report import route_text
from waybill_sorter.sorting.decision import Decision
from waybill_sorter.sorting.settings import WaybillSettings

PLAN = BeltPlan(count=12, seed=3, stops=(Stop(1.5, 0.5),), unlabelled=0.1, relabelled=0.1)
# Rejecting is safe, but a node that mostly does so is not sorting.
_MOST_REJECTED = 0.25
_ROW = "{:>6}  {:>6}  {:>7}  {:8}  {:32}  {}"


def run(picture: Path, assignments: Sequence[str]) -> None:
    """Fails if a parcel is misrouted, or is not decided once and in time."""
    settings = WaybillSettings().assigned(assignments)
    changes = dict(asdict(settings).items() - asdict(WaybillSettings()).items())
    belt = Belt(PLAN, Fonts.packaged())
    report_progress("Starting the waybill node and a simulated belt ...")
    with open_rig(belt) as rig:
        album, told = Album(rig), 0
        rig.start(**changes)
        report_progress(f"The node is active. The belt runs at {PLAN.speed} m/s, and stops once.")
        print(_ROW.format("time s", "parcel", "spare s", "verdict", "decision", "code"))
        while rig.now < belt.duration:
            rig.step()
            album.look()
            told = _tell(belt, rig.decisions, told)
        rig.finish()
        _tell(belt, rig.decisions, told)
    write_image(picture, album.sheet())
    score = Score.of(belt, map(decision_in, rig.decisions), settings.decision_line)
    print(f"\n{_summary(belt, score)}\nPicture: {picture}")
    if faults := _faults(belt, score):
        raise DepotError(f"the belt was not sorted: {faults}")


def _tell(belt: Belt, messages: list[object], told: int) -> int:
    """Print the decisions from number `told` on. Gives how many there are."""
    for decision in map(decision_in, messages[told:]):
        print(_row(belt, decision), flush=True)
    return len(messages)


def _row(belt: Belt, decision: Decision) -> str:
    score, code = Score.of(belt, [decision]), decision.reading.code
    number = next((number for number, own in score.decisions.items() if own), None)
    return _ROW.format(
        f"{decision.stamp:.2f}",
        "?" if number is None else number + 1,
        "-" if decision.deadline is None else f"{decision.deadline - decision.stamp:.2f}",
        "stray" if number is None else score.verdicts[number],
        route_text(decision.route),
        code.text if code else "-",
    )


def _summary(belt: Belt, score: Score) -> str:
    to_reject = sum(parcel.chute is None for parcel in belt.parcels)
    return (
        f"{score.right} of {len(belt.parcels)} parcels went where they should ({to_reject} had no "
        f"label or two, and belong in the reject chute).\n{score.rejected} rejected though "
        f"readable, {score.wrong} misrouted, {score.twice} decided twice, {score.never} never, "
        f"{score.late} late."
    )


def _faults(belt: Belt, score: Score) -> str:
    counts = {
        "misrouted": score.wrong,
        "decided twice": score.twice,
        "never decided": score.never,
        "decided late": score.late,
        "not on the belt": score.strays,
        "rejected": score.rejected * (score.rejected > _MOST_REJECTED * len(belt.parcels)),
    }
    return ", ".join(f"{count} {fault}" for fault, count in counts.items() if count)
