"""`depot calibrate`: measure where a camera sits, and write that robot's file."""
