"""What a photo-eye's and a belt encoder's messages say, whichever standard type they are."""

from __future__ import annotations

from typing import Any

from depot_core.messages import stamp_seconds
from depot_core.transforms import JUMP_BACK_SECONDS

TRIGGER, BELT_SPEED = "trigger", "belt_speed"
TOPIC_TYPES = {
    TRIGGER: ("std_msgs/Bool", "sensor_msgs/Range"),
    BELT_SPEED: ("std_msgs/Float64", "std_msgs/Float32", "geometry_msgs/TwistStamped"),
}
# A stamp further than this from its arrival is from another clock, such as a PLC's. Believed, it
# would look like a bag that loops, and every parcel would be decided and then found again.
_SAME_CLOCK_SECONDS = 0.4 * JUMP_BACK_SECONDS


def moment(message: Any, arrival: float) -> float:
    """When it was measured, on the clock of its arrival."""
    stamp = stamp_seconds(message.header.stamp) if hasattr(message, "header") else 0.0
    return stamp if stamp and abs(stamp - arrival) < _SAME_CLOCK_SECONDS else arrival


def is_blocked(message: Any) -> bool:
    """A Range is blocked by anything nearer than its `max_range`, as REP 117's -inf is."""
    return bool(message.data if hasattr(message, "data") else message.range < message.max_range)


def speed(message: Any) -> float:
    """Metres a second."""
    return float(message.data if hasattr(message, "data") else message.twist.linear.x)
