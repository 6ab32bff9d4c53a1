import signal

import numpy as np
import pytest
from tf2_msgs.msg import TFMessage

from depot_core.mount import Mount, write_mount
from depot_core.transforms import TransformTree
from depot_ros import qos
from depot_sim.world import pose

MODULE = "depot_ros.mount_publisher"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_late_listener_gets_the_mount_in_its_own_namespace(session, tmp_path, stop):
    mount = Mount("forks", "camera_link", pose(-0.1, 0.02, 0.3, 0.01, 0.2, -0.03))
    write_mount(tmp_path / "mount.yaml", mount)
    process = session.start_node(MODULE, {"calibration": tmp_path / "mount.yaml"})
    session.wait(lambda: "forks -> camera_link" in process.output(), "the node's start")
    inbox = session.listen(TFMessage, "tf_static", qos.TF_STATIC)
    tree = TransformTree()
    tree.add(session.wait(lambda: inbox, "the transform")[0].transforms[0], static=True)
    np.testing.assert_allclose(tree.lookup("forks", "camera_link", None), mount.pose, atol=1e-5)
    assert process.stop(stop) == 0
    assert "Traceback" not in process.output()


def test_a_missing_file_ends_the_node_with_the_cause(session, tmp_path):
    process = session.start_node(MODULE, {"calibration": tmp_path / "absent.yaml"})
    assert process.popen.wait(60) == 1
    assert "absent.yaml: No such file" in process.output()
    assert "Traceback" not in process.output()
