"""Feeds a sorter from a simulated belt, in the order in which a node would."""

from __future__ import annotations

import heapq
from typing import Iterable, Iterator, Sequence

import numpy as np

from depot_core.frame import ImageFrame
from depot_sim.parcels.belt import Belt
from waybill_sorter.result import WaybillResult
from waybill_sorter.sorting.decision import Decision, SortStep
from waybill_sorter.sorting.sorter import Sorter

_TICK_SECONDS = 0.05


def run_belt(
    belt: Belt,
    sorter: Sorter,
    frames: Iterable[tuple[ImageFrame, WaybillResult]],
    edges: Sequence[tuple[float, bool]] = (),
    with_speed: bool = False,
    latency: float = 0.08,
) -> Iterator[tuple[WaybillResult | None, SortStep]]:
    """Each frame's step, and with no result, the decisions of ticks and of the end."""
    ticks = np.arange(0, belt.duration + 1, _TICK_SECONDS).tolist()
    arrivals = (((frame.stamp or 0.0) + latency, (frame, result)) for frame, result in frames)
    events: Iterable[tuple[float, tuple[ImageFrame, WaybillResult] | bool | None]] = heapq.merge(
        ((now, None) for now in ticks), edges, arrivals, key=lambda event: event[0]
    )
    for now, event in events:
        if isinstance(event, tuple):
            yield event[1], sorter.step(*event, now)
        elif event is not None:
            sorter.trigger(now, event)
        else:
            if with_speed:
                sorter.belt_speed(now, belt.speed(now))
            yield from _without_a_frame(now, sorter.tick(now))
    yield from _without_a_frame(ticks[-1], sorter.finish())


def _without_a_frame(now: float, decisions: tuple[Decision, ...]) -> list[tuple[None, SortStep]]:
    return [(None, SortStep(now, decisions=decisions))] if decisions else []
