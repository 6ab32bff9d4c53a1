"""A conveyor frame in and sort codes out, against RapidOCR on the whole frame, on one thread.

./depot exec python benchmarks/waybill_speed.py DIR

DIR is as for waybill_real.py, and its conveyor_*.jpg are timed. RapidOCR has read a code if any of
its lines is that code, spaces apart.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from rapidocr import RapidOCR
from timing import milliseconds

from depot_core.frame import ImageFrame
from waybill_sorter.pipeline import WaybillPipeline

ROUNDS, OUR_RUNS_A_ROUND = 6, 10
ONE_THREAD = {
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    "Global.log_level": "error",
}


def codes_among(lines: list[str], codes: list[str]) -> int:
    found, wanted = (Counter(text.replace(" ", "") for text in texts) for texts in (lines, codes))
    return sum((found & wanted).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    cv2.setNumThreads(1)
    pipeline, peer = WaybillPipeline(), RapidOCR(params=ONE_THREAD)
    print("| Frame | Labels | Ours | RapidOCR | Times as fast | Codes | We read | It reads |")
    print("|---|---|---|---|---|---|---|---|")
    for entry in json.loads((folder / "labels.json").read_bytes())["images"]:
        if not entry["file"].startswith("conveyor"):
            continue
        frame = ImageFrame(cv2.imread(str(folder / entry["file"]), cv2.IMREAD_GRAYSCALE))
        labels, lines = pipeline.process(frame).labels, list(peer(frame.pixels).txts)
        ours, theirs = [], []
        # Short turns, so that a machine whose speed wanders treats both alike.
        for _ in range(ROUNDS):
            ours += [milliseconds(pipeline.process, frame) for _ in range(OUR_RUNS_A_ROUND)]
            theirs.append(milliseconds(peer, frame.pixels))
        codes = [label["sort_code"] for label in entry["labels"] if label["sort_code"]]
        read = [label.code.text for label in labels if label.code]
        our_time, their_time = np.median(ours), np.median(theirs)
        print(
            f"| {entry['file']} | {len(labels)} | {our_time:.1f} ms | {their_time:,.0f} ms "
            f"| {their_time / our_time:.0f} | {len(codes)} | {codes_among(read, codes)} "
            f"| {codes_among(lines, codes)} |"
        )


if __name__ == "__main__":
    main()
