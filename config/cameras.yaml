# Presets for the launch files' `camera` argument: each driver's default topics, and the settings
# that its frames need. Topics are relative, so they follow the robot's namespace.

# swissranger_camera, a ROS 1 driver, through a bridge or a bag. Its distance images are shares of
# a range that depends on the modulation frequency, so its cloud is read.
sr4000:
  topics:
    points: SwissRanger/pointcloud2_raw
  settings:
    cloud_axes: optical

# ifm3d_ros2 0.3, the last for the O3D3xx. It sends no CameraInfo, so its cloud is read.
o3d:
  topics:
    points: ifm3d/camera/cloud

# ifm3d_ros2 1.x. Its cloud is moved by the extrinsics stored in the unit, so its image is read.
o3r:
  topics:
    depth: ifm3d/camera/distance
    camera_info: ifm3d/camera/camera_info
  settings:
    depth_is_range: true

# realsense2_camera.
realsense:
  topics:
    depth: camera/camera/depth/image_rect_raw
    camera_info: camera/camera/depth/camera_info
  settings:
    depth_is_rectified: true

# realsense2_camera's colour stream.
realsense_colour:
  topics:
    image: camera/camera/color/image_raw
    camera_info: camera/camera/color/camera_info

# usb_cam and v4l2_camera.
usb:
  topics:
    image: image_raw
