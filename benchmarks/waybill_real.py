"""Sort codes read from real frames and photos, each turned through the whole circle.

./depot exec python benchmarks/waybill_real.py DIR [--step DEGREES] [--draw DIR]

DIR holds the pictures and a labels.json: {"images": [{"file": ..., "labels": [{"sort_code": ...,
"polygon": ...}]}]}. A code of null must not be read. With no polygon, a label is the whole picture.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from depot_core.arrays import Array
from depot_core.files import write_image
from depot_core.frame import ImageFrame
from depot_core.turned_box import TurnedBox
from waybill_sorter.pipeline import WaybillPipeline
from waybill_sorter.result import Label
from waybill_sorter.settings import ReadingSettings


def turned(picture: Array, degrees: float) -> tuple[Array, Array]:
    """On a black canvas that holds all of it, and the map from there back to the picture."""
    whole = TurnedBox.around(picture)
    x0, y0, x1, y1 = TurnedBox(0, 0, whole.width, whole.height, np.radians(degrees)).bounds
    width, height = round(x1 - x0), round(y1 - y0)
    canvas = TurnedBox(whole.x, whole.y, width, height, np.radians(degrees))
    return canvas.cut_out(picture, width, height, 0), canvas.from_patch(width, height)


def truth_at(label: Label, back: Array, truths: list[dict[str, Any]]) -> int:
    """Which of the picture's labels lies nearest."""
    if len(truths) == 1:
        return 0
    place = (label.line or label.box).mapped(back)
    outlines = [np.array(truth["polygon"], np.float32) for truth in truths]
    return int(np.argmax([cv2.pointPolygonTest(o, (place.x, place.y), True) for o in outlines]))


def with_boxes(pixels: Array, labels: tuple[Label, ...]) -> Array:
    """Sharp, unlike the product's pictures, so that a failure can be studied."""
    for label in labels:
        for box in filter(None, (label.box, label.line)):
            colour = (0, 200, 0) if label.code else (0, 0, 255)
            cv2.polylines(pixels, [np.rint(box.corners).astype(np.int32)], True, colour, 2)
    return pixels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--step", type=int, default=5)
    parser.add_argument("--draw", type=Path, help="save the frames with a miss or a misread")
    parser.add_argument("--carriers", default="", help="a folder of enrolled carriers")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    pipeline = WaybillPipeline(ReadingSettings(carriers=arguments.carriers))
    sets: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in json.loads((arguments.folder / "labels.json").read_bytes())["images"]:
        picture = cv2.imread(str(arguments.folder / entry["file"]))
        truths = entry["labels"]
        wanted = {(index, t["sort_code"]) for index, t in enumerate(truths) if t["sort_code"]}
        missed: Counter[int] = Counter()
        for degrees in range(0, 360, arguments.step):
            pixels, back = turned(picture, degrees)
            result = pipeline.process(ImageFrame(pixels))
            read = [label for label in result.labels if label.code]
            given = {(truth_at(label, back, truths), label.code.text) for label in read}
            counts = {"codes": len(wanted), "read": len(given & wanted)}
            counts.update(wrong=len(read) - counts["read"], prior=sum(x.by_prior for x in read))
            for name in (entry["file"].rpartition("_")[0], "all"):
                sets[name].update(counts)
            missed.update(index for index, _ in wanted - given)
            for _, text in given - wanted:
                print(f"misread in {entry['file']} at {degrees} degrees: {text}")
            if arguments.draw and given != wanted:
                name = f"{Path(entry['file']).stem}-{degrees}.png"
                write_image(arguments.draw / name, with_boxes(pixels, result.labels))
        for index, count in sorted(missed.items()):
            print(f"{entry['file']}: {truths[index]['sort_code']} missed at {count} angles")
    print("| Set | Codes | Read exactly | Misread | By the prior |\n|---|---|---|---|---|")
    for name, total in sorted(sets.items(), key=lambda entry: entry[0] == "all"):
        share = f"{total['read']} ({total['read'] / total['codes']:.1%})"
        print(f"| {name} | {total['codes']} | {share} | {total['wrong']} | {total['prior']} |")


if __name__ == "__main__":
    main()
