# One truck. Copy it, measure your forks, and launch with params_file:=FILE. docs/nav2.md explains.
/**/pallet_perception:
  ros__parameters:
    fixed_frame: odom
    base_frame: base_link

    # The only description of the forks: Nav2's offsets derive from it and from TF. Their frame is
    # midway between the tines at the heel, on their top, with +x to the tips. Metres.
    fork_frame: forks
    fork_length: 1.15
    fork_width: 0.1
    fork_thickness: 0.04
    fork_spacing: 0.4  # Between the tines' centres.

# Values here replace the derived ones. The server wants 1.0, not 1.
# /**/docking_server:
#   ros__parameters:
#     controller:
#       v_linear_max: 0.15
