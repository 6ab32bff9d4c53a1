<?xml version="1.0"?>
<package format="3">
  <name>depot_bringup</name>
  <version>0.1.0</version>
  <description>Launch files, the code that they share, and configuration.</description>
  <maintainer email="maintainers@depot-vision.invalid">Depot Vision maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>depot_cli</exec_depend>
  <exec_depend>depot_core</exec_depend>
  <exec_depend>depot_ros</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav2_lifecycle_manager</exec_depend>
  <exec_depend>opennav_docking</exec_depend>
  <exec_depend>pallet_perception</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>waybill_sorter</exec_depend>

  <test_depend>ros2lifecycle</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
