"""Nav2's docking action, which Humble keeps in a package of its own."""

try:
    from nav2_msgs.action import DockRobot
except ImportError:
    from opennav_docking_msgs.action import DockRobot

__all__ = ["DockRobot"]
