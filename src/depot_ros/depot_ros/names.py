"""Topics that ROS makes global, and that each robot in a fleet needs for itself."""

TF = "/tf"
TF_STATIC = "/tf_static"
DIAGNOSTICS = "/diagnostics"

PER_ROBOT_REMAPPINGS = [(topic, topic.lstrip("/")) for topic in (TF, TF_STATIC, DIAGNOSTICS)]
