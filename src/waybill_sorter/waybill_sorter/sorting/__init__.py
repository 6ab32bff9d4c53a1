"""From the labels of single frames to one decision for each parcel. It needs no ROS."""
