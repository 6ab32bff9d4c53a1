# Merge these into the truck's own Nav2 parameters; docs/nav2.md explains them.
# The pallet node's load_points stands in for the camera's cloud, which holds the forks and the
# pallet to be picked. A costmap has a namespace of its own, so its topic must be absolute: on a
# robot with a namespace, write /truck1/pallet_perception/load_points.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [load_layer, inflation_layer]
      load_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: load_marks load_clears
        load_marks:
          topic: /pallet_perception/load_points
          data_type: PointCloud2
          min_obstacle_height: 0.05
          max_obstacle_height: 2.0
          obstacle_max_range: 4.0
        # The floor marks nothing, but the rays to it must clear what has gone.
        load_clears:
          topic: /pallet_perception/load_points
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -0.2
          max_obstacle_height: 2.0
          raytrace_max_range: 5.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer

collision_monitor:
  ros__parameters:
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    observation_sources: [load_points]
    load_points:
      type: pointcloud
      topic: pallet_perception/load_points
      min_height: 0.05
      max_height: 2.0
