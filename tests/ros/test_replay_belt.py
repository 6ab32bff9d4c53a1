"""`depot replay waybill --publish`, heard over DDS on loopback."""

import os
import subprocess
import sys

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, Float64

from belt_recordings import belt_messages
from depot_core.frame import ImageFrame
from depot_sim.parcels.belt import Belt, BeltPlan
from recordings import write_bag


def test_the_belts_sensors_are_played_under_the_nodes_names(session, tmp_path):
    belt, blank = Belt(BeltPlan(count=2), fonts=None), ImageFrame(np.zeros((24, 32), np.uint8))
    bag = write_bag(tmp_path / "belt", belt_messages(belt, [0.1, 0.3, 0.5], lambda _: blank))
    triggers, speeds = session.listen(Bool, "trigger"), session.listen(Float64, "belt_speed")
    frames = session.listen(Image, "image")
    where = ["--domain", os.environ["ROS_DOMAIN_ID"], "--namespace", session.namespace]
    command = [sys.executable, "-m", "depot_cli", "replay", "waybill", bag, "--publish", *where]
    with subprocess.Popen(command) as player:
        try:
            session.wait(lambda: player.poll() is not None, "the end of the bag")
        finally:
            player.kill()
    assert (player.returncode, len(frames)) == (0, 3)
    assert [heard.data for heard in triggers] == [blocked for _, blocked in belt.trigger_edges()]
    assert {heard.data for heard in speeds} == {1.5}
