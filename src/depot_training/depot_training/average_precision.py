"""Average precision of one class, by the COCO rules."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Iterable

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster


@dataclass
class AveragePrecision:
    """Collects true and found boxes (x0, y0, x1, y1), image by image."""

    _images: list[dict[str, int]] = field(default_factory=list)
    _truth: list[dict[str, Any]] = field(default_factory=list)
    _found: list[dict[str, Any]] = field(default_factory=list)

    def add(self, truth: Iterable[tuple[Any, bool]], found: Iterable[tuple[Any, float]]) -> None:
        """One image's (box, must be found) and (box, score). Optional boxes count neither way."""
        image = len(self._images) + 1
        self._images.append({"id": image})
        for box, required in truth:
            # COCO ignores an object whose area is out of range, and matches it like any other.
            extra = {"id": len(self._truth) + 1, "iscrowd": 0, "area": 1 if required else -1}
            self._truth.append({**_entry(image, box), **extra})
        self._found += [{**_entry(image, box), "score": float(score)} for box, score in found]

    def at_overlap(self, least_iou: float) -> float | None:
        """Over 1,000 recall levels. None if there was nothing to find."""
        if not any(entry["area"] > 0 for entry in self._truth):
            return None
        if not self._found:
            return 0.0
        truth = COCO(
            {"images": self._images, "annotations": self._truth, "categories": [{"id": 1}]}
        )
        evaluation = COCOeval_faster(truth, truth.loadRes(self._found), "bbox")
        evaluation.params.iouThrs = np.array([least_iou])
        evaluation.params.recThrs = (np.arange(1000) + 0.5) / 1000
        evaluation.evaluate()
        evaluation.accumulate()
        return float(evaluation.eval["precision"][0, :, 0, 0, -1].mean())


def _entry(image: int, box: Any) -> dict[str, Any]:
    x0, y0, x1, y1 = map(float, box)
    return {"image_id": image, "category_id": 1, "bbox": [x0, y0, x1 - x0, y1 - y0]}
