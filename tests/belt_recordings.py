"""The simulated belt as the messages of a bag."""

import dataclasses

import numpy as np

from depot_core.bags.making import make
from real_messages import Messages

START = 1_700_000_000.0
LATENCY = 0.03


def belt_messages(belt, stamps, frame_at=None, recorder_ahead=0.0):
    """Frames at those seconds of the belt's run, with the photo-eye and the speed throughout."""
    info, heard = Messages("rosbags").camera_info(belt.calibration.camera), START + recorder_ahead
    rows = [
        ("/plc/photo_eye", heard + seconds, make("std_msgs/Bool", data=blocked))
        for seconds, blocked in belt.trigger_edges()
    ]
    rows += [
        ("/plc/belt_speed", heard + seconds, make("std_msgs/Float64", data=belt.speed(seconds)))
        for seconds in np.arange(0, belt.duration, 0.05)
    ]
    for seconds in stamps:
        header, arrival = (
            make.header(make.time(START + seconds), "camera"),
            heard + seconds + LATENCY,
        )
        pixels = (frame_at or belt.frame)(seconds).pixels
        rows.append(("/camera/camera_info", arrival, dataclasses.replace(info, header=header)))
        rows.append(("/camera/image_raw", arrival, make.image(header, pixels, "mono8")))
    return sorted(rows, key=lambda row: row[1])
