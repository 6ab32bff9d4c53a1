# The settings most often changed, at their defaults. docs/node.md and docs/settings.md have all.
# `depot detect pallet --config` reads this file too.
/**/pallet_perception:
  ros__parameters:
    fixed_frame: odom
    base_frame: base_link
    provider: auto
    threads: 1
