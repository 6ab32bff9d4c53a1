"""Checks that name what is wrong with a robot's cameras, transforms, clocks and nodes."""
