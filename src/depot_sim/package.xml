<?xml version="1.0"?>
<package format="3">
  <name>depot_sim</name>
  <version>0.1.0</version>
  <description>Synthetic warehouse scenes with exact truth.</description>
  <maintainer email="maintainers@depot-vision.invalid">Depot Vision maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>python3-setuptools</buildtool_depend>
  <exec_depend>depot_core</exec_depend>
  <exec_depend>pallet_perception</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>waybill_sorter</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
