"""The quality-of-service profiles in use."""

from rclpy.qos import DurabilityPolicy, QoSProfile

RESULTS = QoSProfile(depth=10)
NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A subscriber that is transient-local too gets those that it missed; any other, only new ones.
# There is no lifespan, with which a subscriber whose clock is ahead would silently get none.
DECISIONS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# The same as tf2_ros's.
TF = QoSProfile(depth=100)
TF_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
