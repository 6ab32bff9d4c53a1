<?xml version="1.0"?>
<package format="3">
  <name>waybill_sorter</name>
  <version>0.1.0</version>
  <description>Sort codes read off parcels, and a chute for each.</description>
  <maintainer email="maintainers@depot-vision.invalid">Depot Vision maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>python3-setuptools</buildtool_depend>
  <exec_depend>depot_core</exec_depend>
  <exec_depend>depot_msgs</exec_depend>
  <exec_depend>depot_ros</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-transforms3d</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
