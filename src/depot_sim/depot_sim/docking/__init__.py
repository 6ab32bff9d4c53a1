"""A forklift that drives, lifts and collides, for closing the loop around the pallet node."""
