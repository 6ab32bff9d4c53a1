"""Short belts under a small camera, for tests of the live waybill node."""

import functools
import itertools
from contextlib import contextmanager
from dataclasses import replace

from depot_cli.sort_demo.rig import open_rig
from depot_sim.parcels.belt import Belt, BeltPlan
from depot_sim.parcels.fonts import Fonts
from waybill_sorter.pipeline import WaybillPipeline

_pipeline = functools.lru_cache(maxsize=None)(WaybillPipeline)
_PLAN = BeltPlan(speed=1.0, size=(1400, 900), repeated=0.0, height=(0.01, 0.03))


def short_belt(count, wanted=lambda _: True, **changes):
    """One that the library reads well, so that what a test then finds is the node's doing."""
    plans = (replace(_PLAN, count=count, seed=seed, **changes) for seed in itertools.count())
    belts = filter(wanted, (Belt(plan, Fonts.packaged()) for plan in plans))
    return next(filter(_is_read, itertools.islice(belts, 20)))


def _is_read(belt):
    for parcel in belt.parcels:
        stamp = in_mid_view(belt, parcel.number)
        found, truths = _pipeline().process(belt.frame(stamp)).labels, belt.labels(stamp)
        read = {label.code.text for label in found if label.code}
        if not read >= {code.text for code in parcel.codes} or not all(
            any(truth.box.contains(*label.box.centre) for _, truth in truths) for label in found
        ):
            return False
    return True


@contextmanager
def started(belt, **changes):
    with open_rig(belt) as rig:
        rig.start(**changes)
        yield rig


def in_mid_view(belt, number):
    """The time at which that parcel is under the camera."""
    return belt.time_at(-belt.parcels[number].outline.x)


def assert_sorted(rig):
    """Run the belt to its end. Each parcel must have had one decision, right and in time."""
    rig.run_until(rig.belt.duration)
    score = rig.finish()
    assert set(score.verdicts.values()) == {"right"}, (score.verdicts, rig.decisions)
    assert (score.late, score.strays) == (0, 0), rig.decisions
    assert "Traceback" not in rig.process.output(), rig.process.output()
