# One fork opening. Lengths are metres.

# NOT_SEEN is zero so that a pocket nobody filled in never reads as clear.
uint8 NOT_SEEN=0
uint8 CLEAR=1
uint8 BLOCKED=2
uint8 state

# The centre of the opening in the pallet's frame.
float64 y
float64 z
float64 width
float64 height
# How far into the pocket the camera saw free space.
float64 seen_depth
