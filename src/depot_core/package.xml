<?xml version="1.0"?>
<package format="3">
  <name>depot_core</name>
  <version>0.1.0</version>
  <description>What every detector shares: frames, cameras, transforms, settings and inference.</description>
  <maintainer email="maintainers@depot-vision.invalid">Depot Vision maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>python3-setuptools</buildtool_depend>
  <exec_depend>python3-lz4</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-onnxruntime-pip</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-transforms3d</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <!-- Install these with pip: pypcd4 for PCD files; mcap, rosbags and zstandard for bags. -->

  <test_depend>cv_bridge</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>tf2_ros_py</test_depend>
  <test_depend>tf_transformations</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
