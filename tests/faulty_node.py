"""The pallet node with two bugs, each of which lasts for as long as a file exists."""

import os
import time
from pathlib import Path

from depot_ros.run import run
from pallet_perception.node import PalletNode

FAULTS = Path(os.environ["DEPOT_TEST_FAULTS"])


class FaultyNode(PalletNode):
    def make_pipeline(self, settings):
        if (FAULTS / "raise").exists():
            raise ZeroDivisionError("a bug in configure")
        return super().make_pipeline(settings)

    def process(self, pipeline, frame, situation):
        while frame.frame_id == "hang" and (FAULTS / "hang").exists():
            time.sleep(0.01)
        return super().process(pipeline, frame, situation)


run(FaultyNode)
