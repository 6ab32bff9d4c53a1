"""What the pallet pipeline returns. Lengths are metres; what was not measured is None."""

from __future__ import annotations

from dataclasses import dataclass, replace

from depot_core.arrays import Array
from depot_core.covariance import rotated_covariance

CLASS_ID = "pallet"
FACE_THICKNESS = 0.02


@dataclass(frozen=True)
class Pocket:
    """One fork opening. `y` and `z` are its centre in the pallet's frame."""

    y: float
    z: float
    width: float
    height: float
    clear: bool | None
    """True if seen to be free, False if something is in it, None if the camera cannot tell."""
    seen_depth: float
    """How far into the pocket the camera saw free space."""


@dataclass(frozen=True)
class Pallet:
    """An entry face that the geometry has confirmed.

    The pallet's frame has its origin at the bottom centre of the face, +x into the pallet, +y to
    the left as the forks see it, and +z up.
    """

    score: float
    bbox: tuple[float, float, float, float]
    """x0, y0, x1, y1 of the face in source pixels, clipped to the image."""
    position: Array
    """The origin in the optical frame."""
    rotation: Array
    """3x3, whose columns are the pallet's axes in the optical frame."""
    covariance: Array
    """6x6 of position, then of small rotations about the optical frame's x, y and z, as in ROS."""
    face_width: float | None
    """None when the two ends of the face disagree."""
    face_height: float | None
    """None when the top of the deck cannot be told from the load."""
    blocks: tuple[float | None, float, float | None]
    """Widths of the left, centre and right block."""
    pockets: tuple[Pocket, Pocket]
    """Left, then right."""
    pallet_type: str | None
    length: float | None
    """Along +x. It is never measured: it comes from the catalogue with `pallet_type`."""
    outline: Array
    """(4, 3) corners of the face in the optical frame, for drawing, unseen sides estimated:
    top left, top right, bottom right, bottom left."""

    def box(self) -> tuple[Array, Array]:
        """Centre and size in the pallet's frame. With no known length, it is a slab at the face."""
        corners = (self.outline - self.position) @ self.rotation
        low, high = corners.min(axis=0), corners.max(axis=0)
        low[0], high[0] = 0.0, self.length or FACE_THICKNESS
        return (low + high) / 2, high - low

    def rotated(self, turn: Array) -> Pallet:
        """The same pallet in the frame that the 3x3 `turn` leads to."""
        return replace(
            self,
            position=turn @ self.position,
            rotation=turn @ self.rotation,
            covariance=rotated_covariance(self.covariance, turn),
            outline=self.outline @ turn.T,
        )


@dataclass(frozen=True)
class Unconfirmed:
    """A detection that got no pose, and why."""

    score: float
    bbox: tuple[float, float, float, float]
    reason: str


@dataclass(frozen=True)
class PalletResult:
    """Everything found in one frame, with the nearest pallet first."""

    pallets: tuple[Pallet, ...]
    unconfirmed: tuple[Unconfirmed, ...]
