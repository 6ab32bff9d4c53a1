cmake_minimum_required(VERSION 3.12)
project(depot_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Pallet.msg
  msg/PalletArray.msg
  msg/Parcel.msg
  msg/ParcelArray.msg
  msg/PickStatus.msg
  msg/Pocket.msg
  msg/SortDecision.msg
  msg/TineClearance.msg
  srv/CheckVolume.srv
  srv/SelectTarget.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)
ament_export_dependencies(rosidl_default_runtime)
ament_package()
