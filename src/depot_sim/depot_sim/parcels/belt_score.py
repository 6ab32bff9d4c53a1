"""A sorter's decisions against the truth of a simulated belt."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Iterable, Mapping

from depot_sim.parcels.belt import Belt, BeltParcel
from waybill_sorter.sorting.decision import Decision
from waybill_sorter.sorting.settings import WaybillSettings


@dataclass
class Score:
    """Each parcel has one verdict: `right`, `rejected`, `wrong`, `twice` or `never`."""

    verdicts: dict[int, str] = field(default_factory=dict)
    """By the parcel's number. A parcel that ought to be rejected, and is, is `right`."""
    decisions: dict[int, list[Decision]] = field(default_factory=lambda: defaultdict(list))
    late: int = 0
    """Decisions made after their parcel had crossed the line."""
    strays: int = 0
    """Decisions that could not be put to any parcel."""
    deadline_errors: list[float] = field(default_factory=list)
    """Seconds from each deadline to the true crossing, where the belt ran on as it was."""

    @classmethod
    def of(
        cls,
        belt: Belt,
        decisions: Iterable[Decision],
        line: float = WaybillSettings.decision_line,
        owners: Mapping[str, BeltParcel] | None = None,
    ) -> Score:
        """Stamps are the belt's. Decisions with no pose need `owners`: the parcel of each id."""
        score, line_x = cls(), (line - 0.5) * belt.view_length
        for decision in decisions:
            parcel = (owners or {}).get(decision.id) or _found(belt, decision)
            if parcel is None:
                score.strays += 1
                continue
            score.decisions[parcel.number].append(decision)
            x = parcel.outline.bounds[2] if decision.triggered else parcel.outline.x
            crossing = belt.time_at(line_x - x)
            score.late += bool(decision.stamp > crossing)
            steady = belt.speed(decision.stamp) * (crossing - decision.stamp)
            ran_on = abs(belt.travel(crossing) - belt.travel(decision.stamp) - steady) < 0.005
            if decision.deadline is not None and ran_on:
                score.deadline_errors.append(crossing - decision.deadline)
        for parcel in belt.parcels:
            score.verdicts[parcel.number] = _verdict(parcel, score.decisions[parcel.number])
        return score

    def count(self, verdict: str) -> int:
        return sum(own == verdict for own in self.verdicts.values())

    @property
    def right(self) -> int:
        return self.count("right")

    @property
    def rejected(self) -> int:
        return self.count("rejected")

    @property
    def wrong(self) -> int:
        return self.count("wrong")

    @property
    def twice(self) -> int:
        return self.count("twice")

    @property
    def never(self) -> int:
        return self.count("never")


def _found(belt: Belt, decision: Decision) -> BeltParcel | None:
    if decision.box is None and decision.trigger_stamp is not None:
        return belt.nearest(-belt.view_length / 2, decision.trigger_stamp)
    if decision.motion is not None:
        return belt.nearest(decision.motion.pose[0, 3], decision.stamp)
    return None


def _verdict(parcel: BeltParcel, decisions: list[Decision]) -> str:
    chutes = [None if decision.route.reason else decision.route.chute for decision in decisions]
    if any(chute not in (None, parcel.chute) for chute in chutes):
        return "wrong"
    if len(chutes) != 1:
        return "twice" if chutes else "never"
    return "right" if chutes[0] == parcel.chute else "rejected"
