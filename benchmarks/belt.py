"""Parcels on a simulated belt, through the real pipeline and the sorter.

./depot exec python benchmarks/belt.py [--count 1000] [--trigger] [--stops 5] [--failures DIR]
"""

from __future__ import annotations

import argparse
import collections
import functools
import multiprocessing
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from depot_core.files import write_image
from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from depot_sim.parcels.belt import Belt, BeltParcel, BeltPlan, Stop
from depot_sim.parcels.belt_run import run_belt
from depot_sim.parcels.belt_score import Score
from depot_sim.parcels.fonts import Fonts
from waybill_sorter.pipeline import WaybillPipeline
from waybill_sorter.result import WaybillResult
from waybill_sorter.sorting.plane import write_plane
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.sorter import Sorter

Seen = tuple[WaybillResult, list[int]]
"""A frame's result, and the number of the parcel under each of its labels."""


def plan_of(options: argparse.Namespace) -> BeltPlan:
    """Only a photo-eye can tell of a parcel with no label, or with two."""
    odd = 0.02 * options.trigger
    plan = {"count": options.count, "seed": options.seed, "unlabelled": odd, "relabelled": odd}
    running = Belt(BeltPlan(**plan), Fonts.held_out()).duration
    starts = np.linspace(0, running, options.stops + 2)[1:-1] + 3 * np.arange(options.stops)
    stops = tuple(Stop(float(start), 2.0, 0.2 * (at % 2)) for at, start in enumerate(starts))
    return BeltPlan(**plan, stops=stops)


@functools.cache
def worker_state(plan: BeltPlan, settings: WaybillSettings) -> tuple[Belt, WaybillPipeline]:
    cv2.setNumThreads(1)
    return Belt(plan, Fonts.held_out()), WaybillPipeline(settings)


def read_frame(plan: BeltPlan, settings: WaybillSettings, stamp: float) -> Seen:
    belt, pipeline = worker_state(plan, settings)
    result, truths = pipeline.process(belt.frame(stamp)), belt.labels(stamp)

    def owner(box: TurnedBox) -> int:
        """Print on a parcel with no label is not its neighbour's."""
        near = [own for own in truths if own[1].box.grown(1.5).contains(box.x, box.y)]
        if not near:
            x = (box.x - belt.calibration.camera.cx) / plan.px_per_mm / 1000
            return belt.nearest(x, stamp).number
        return min(near, key=lambda own: np.linalg.norm(own[1].box.centre - box.centre))[0].number

    return result, [owner(label.box) for label in result.labels]


def sort(
    belt: Belt, settings: WaybillSettings, seen: dict[float, Seen], options: argparse.Namespace
) -> Score:
    blank = np.broadcast_to(np.uint8(0), belt.plan.size[::-1])
    frames = ((ImageFrame(blank, belt.calibration, at, "camera"), seen[at][0]) for at in seen)
    edges = belt.trigger_edges() if options.trigger else ()
    owners: dict[str, BeltParcel] = {}
    decisions = []
    for result, step in run_belt(belt, Sorter(settings), frames, edges, options.trigger):
        decisions += step.decisions
        if result is not None:
            for label, parcel, number in zip(result.labels, step.of_labels, seen[step.stamp][1]):
                if parcel and (label.code or parcel.id not in owners):
                    owners[parcel.id] = belt.parcels[number]
    return Score.of(belt, decisions, settings.decision_line, owners)


def report(belt: Belt, score: Score) -> None:
    count = len(belt.parcels)
    print(f"{count} parcels at {belt.plan.speed} m/s, {len(belt.plan.stops)} stops")
    print(f"  routed right         {score.right} ({score.right / count:.1%})")
    reasons = collections.Counter(
        score.decisions[number][0].route.reason.value
        for number, verdict in score.verdicts.items()
        if verdict == "rejected"
    )
    print(f"  rejected in error    {score.rejected} {dict(reasons) or ''}")
    print(f"  to a wrong chute     {score.wrong}")
    print(f"  decided twice        {score.twice}")
    print(f"  never decided        {score.never}")
    print(f"  decided too late     {score.late}")
    print(f"  about no parcel      {score.strays}")
    if score.deadline_errors:
        least, median, most = np.percentile(score.deadline_errors, (0, 50, 100)) * 1000
        print(f"  crossing - deadline  {least:.0f} to {most:.0f} ms, median {median:.0f}")


def save_failures(belt: Belt, score: Score, folder: Path) -> None:
    """Each parcel as it passes under the camera. All of its text is made up."""
    for number, verdict in score.verdicts.items():
        if verdict != "right":
            parcel = belt.parcels[number]
            picture = belt.frame(belt.time_at(-parcel.outline.x)).pixels
            write_image(folder / f"{number:04}_{verdict}.png", picture)
            given = [
                (own.id, own.reading.code and own.reading.code.text, own.reading.reason, own.frames)
                for own in score.decisions[number]
            ]
            print(f"{number} {verdict}: {[code.text for code in parcel.codes]} gave {given}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--rate", type=float, default=10, help="frames a second")
    parser.add_argument("--trigger", action="store_true", help="with a photo-eye and belt speed")
    parser.add_argument("--plane", action="store_true", help="with a belt plane")
    parser.add_argument("--stops", type=int, default=0, help="every second one jogs back 0.2 m")
    parser.add_argument("--param", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--jobs", type=int, default=2, help="processes that draw and read frames")
    parser.add_argument("--failures", type=Path, metavar="DIR", help="save their pictures there")
    options = parser.parse_args()

    started, belt = time.monotonic(), Belt(plan_of(options), Fonts.held_out())
    with tempfile.TemporaryDirectory() as folder:
        routes, plane = Path(folder, "routes.csv"), Path(folder, "belt.yaml")
        routes.write_text(belt.routing_table(), encoding="utf-8")
        write_plane(plane, belt.plane)
        settings = WaybillSettings(routes=str(routes), belt_plane=str(plane) * options.plane)
        settings = settings.assigned(options.param)
        stamps = (np.arange(1, belt.duration * options.rate) / options.rate).tolist()
        # The pipeline judges each frame alone, so frames can be read side by side.
        with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
            results = pool.map(functools.partial(read_frame, belt.plan, settings), stamps, 50)
        score = sort(belt, settings, dict(zip(stamps, results)), options)
    report(belt, score)
    print(f"{len(stamps)} frames in {time.monotonic() - started:.0f} s")
    if options.failures:
        save_failures(belt, score, options.failures)


if __name__ == "__main__":
    main()
