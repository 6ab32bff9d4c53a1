"""The largest inputs that are read. Sizes are checked from headers, before any decoding."""

from typing import NamedTuple

from depot_core.errors import FrameError


class ImageLimit(NamedTuple):
    """The most pixels in all, and along a side."""

    pixels: int
    side: int

    def __str__(self) -> str:
        return f"{self.pixels:,} pixels and {self.side} on a side"


DEPTH_LIMIT = ImageLimit(4096 * 4096, 8192)
# What is sold as 50 megapixels is a little more, such as 8192x6144.
PICTURE_LIMIT = ImageLimit(51_000_000, 16384)
MAX_POINTS = 2048 * 2048
MAX_FILE_BYTES = 512 * 2**20


def check_image_size(width: int, height: int, limit: ImageLimit = DEPTH_LIMIT) -> None:
    """Refuse an image that is empty or too large."""
    if width < 1 or height < 1:
        raise FrameError(f"the image is empty ({width}x{height})")
    if width * height > limit.pixels or max(width, height) > limit.side:
        raise FrameError(f"the image is {width}x{height}; the limit is {limit}")


def check_file_size(size: int) -> None:
    """Refuse a file of one frame that is empty or too large."""
    if not 0 < size <= MAX_FILE_BYTES:
        raise FrameError(f"the file has {size:,} bytes; expected 1 to {MAX_FILE_BYTES:,}")


def check_point_count(count: int) -> None:
    """Refuse a cloud that is too large."""
    if count > MAX_POINTS:
        raise FrameError(f"the cloud has {count:,} points; the limit is {MAX_POINTS:,}")
