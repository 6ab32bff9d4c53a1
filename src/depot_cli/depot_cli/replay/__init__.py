"""`depot replay`: a recording, as the node would process it."""
