"""A bag's transforms, as a replay should see them."""

from __future__ import annotations

import contextlib
from typing import Any

from depot_core.bags.making import make
from depot_core.bags.reader import Bag, decode
from depot_core.bags.storage import Record
from depot_core.errors import FrameError
from depot_core.frame_names import FramePool
from depot_core.mount import Mount


class RecordedTf:
    """Leaves out what a live detector published, and puts a new mount in place of the old."""

    def __init__(
        self, bag: Bag, static_topic: str | None, own_frames: FramePool | None, mount: Mount | None
    ) -> None:
        self._static_topic = static_topic
        self._own_frames = own_frames or ()
        self._mounted_frame = mount.camera_frame if mount else None
        self._static: dict[str, Any] = {}
        # They held before the recording began, however late the recorder came to hear of them.
        for record in bag.records([static_topic]) if static_topic else ():
            with contextlib.suppress(FrameError):
                for transform in self._wanted(record):
                    self._static.setdefault(_child(transform), transform)
        if mount is not None:
            header = make.header(make.time(0.0), mount.parent_frame)
            self._static[mount.camera_frame] = make.transform(
                header, mount.camera_frame, mount.pose
            )

    @property
    def static(self) -> list[Any]:
        """Every static transform, with its first value until `read` has met a later one."""
        return list(self._static.values())

    def read(self, record: Record) -> list[Any]:
        """A TF message's transforms. A static one gives all, as its latched topic must hold."""
        transforms = self._wanted(record)
        if record.topic.name != self._static_topic:
            return transforms
        self._static.update({_child(transform): transform for transform in transforms})
        return self.static

    def is_on_the_mount(self, frame: str) -> bool:
        """Whether static transforms lead up from that frame to the mount's."""
        frame = frame.lstrip("/")
        for _ in self._static:
            if frame != self._mounted_frame and frame in self._static:
                frame = self._static[frame].header.frame_id.lstrip("/")
        return frame == self._mounted_frame

    def _wanted(self, record: Record) -> list[Any]:
        return [
            transform
            for transform in decode(record).transforms
            if _child(transform) != self._mounted_frame
            and _child(transform) not in self._own_frames
        ]


def _child(transform: Any) -> str:
    return str(transform.child_frame_id).lstrip("/")
