# The settings most often changed, at their defaults. docs/node.md and docs/settings.md have all.
# `depot detect waybill --config` reads this file too.
/**/waybill_sorter:
  ros__parameters:
    # Until this names a table such as routes.example.csv, every parcel is rejected as unrouted.
    routes: ""
    reject_chute: reject
    # The file from `depot calibrate waybill`, for poses, TF frames and markers.
    belt_plane: ""
    decision_line: 2.0
    lead_time: 0.2
    trigger_line: 0.0
    provider: auto
    threads: 1
