"""One robot's transforms, with what a transform tree forgets: who else claimed a frame."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from depot_core.arrays import Array
from depot_core.evidence.timeline import Timeline
from depot_core.messages import stamp_seconds
from depot_core.transforms import TransformError, TransformTree, matrix_of

_SAME_POSE = 1e-4


class TransformLog:
    """Each mapping is by the child frame's name."""

    def __init__(self, history_seconds: float) -> None:
        self.tree = TransformTree(history_seconds)
        self.parents: dict[str, list[str]] = {}
        self.timelines: dict[str, Timeline] = defaultdict(Timeline)
        """Of the frames that move."""
        self.static_poses: dict[str, Array] = {}
        self.restated: set[str] = set()
        """Static frames that were given two poses."""
        self.invalid: dict[str, str] = {}

    def add(self, transform: Any, static: bool, arrival: float, into_tree: bool) -> None:
        parent, child = transform.header.frame_id.lstrip("/"), transform.child_frame_id.lstrip("/")
        try:
            if static or into_tree:
                self.tree.add(transform, static)
        except TransformError as error:
            self.invalid[child] = str(error)
            return
        if parent not in self.parents.setdefault(child, []):
            self.parents[child].append(parent)
        if not static:
            self.timelines[child].add(stamp_seconds(transform.header.stamp), arrival)
            return
        pose = matrix_of(transform.transform.translation, transform.transform.rotation)
        if np.abs(self.static_poses.setdefault(child, pose) - pose).max() > _SAME_POSE:
            self.restated.add(child)

    @property
    def frames(self) -> list[str]:
        return sorted({*self.parents, *(name for names in self.parents.values() for name in names)})

    def lineage(self, frame: str) -> list[str]:
        """The frame and all that it hangs from, the nearest first."""
        found = [frame.lstrip("/")]
        for name in found:
            found += [parent for parent in self.parents.get(name, ()) if parent not in found]
        return found

    def links_between(self, first: str, second: str) -> set[str] | None:
        """The child frames of the transforms that join two frames, or None if none do."""
        one, other = set(self.lineage(first)), set(self.lineage(second))
        return one ^ other if one & other else None
