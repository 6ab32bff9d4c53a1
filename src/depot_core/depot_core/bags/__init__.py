"""Recordings, read and written with no ROS installed."""
