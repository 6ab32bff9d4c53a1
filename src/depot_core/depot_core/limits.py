"""The largest inputs that are read. Sizes are checked from headers, before any decoding."""

from depot_core.errors import FrameError

MAX_PIXELS = 4096 * 4096
MAX_SIDE = 8192
MAX_POINTS = 2048 * 2048
MAX_FILE_BYTES = 512 * 2**20


def check_image_size(width: int, height: int) -> None:
    """Refuse a depth image that is empty or too large."""
    if width < 1 or height < 1:
        raise FrameError(f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise FrameError(
            f"the image is {width}x{height}; the limit is {MAX_PIXELS:,} pixels "
            f"and {MAX_SIDE} on a side"
        )


def check_point_count(count: int) -> None:
    """Refuse a cloud that is too large."""
    if count > MAX_POINTS:
        raise FrameError(f"the cloud has {count:,} points; the limit is {MAX_POINTS:,}")
