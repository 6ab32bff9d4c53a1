# The heartbeat of a pick. Silence means stop. Lengths are metres, and NaN where not known.

# When this was judged, and the fork frame.
std_msgs/Header header

uint8 IDLE=0
# A target is selected, and the tines are in no pallet.
uint8 APPROACHING=1
# The tines are part of the way in a pallet, going in or coming out.
uint8 ENTERING=2
uint8 INSERTED=3
uint8 CARRYING=4
uint8 state

# True only if the forks, driven straight on at their present height, go into free pockets.
bool ok_to_enter

# The first that applies. NO_TARGET is zero so that a status nobody filled in allows nothing.
uint8 NO_TARGET=0
uint8 FORKS_LOADED=1
uint8 NO_CAMERA=2
uint8 NO_ODOMETRY=3
uint8 TARGET_LOST=4
uint8 TARGET_MOVED=5
uint8 NO_FORKS=6
uint8 POCKET_BLOCKED=7
uint8 PATH_BLOCKED=8
uint8 FORKS_DO_NOT_FIT=9
# Driving or lifting can cure these three.
uint8 WRONG_HEIGHT=10
uint8 NOT_LINED_UP=11
uint8 POCKET_NOT_SEEN=12
uint8 READY=13
uint8 reason_code
# The same for people to read, with figures.
string reason

# As in ~/pallets. Empty when there is none.
string target_id
string carried_id
# The target was not measured in the last frame, so its pose is carried on odometry.
bool predicted
# The truck enters in reverse.
bool forks_behind

# The rest is of the target, or else of the pallet that the tines are in.

# Of the fork frame above the base frame: now, and to centre the tines in the pockets.
float64 fork_height
float64 fork_height_needed
# How far the tips are past the face, which is negative before it, and how far they must go.
float64 insertion_depth
float64 insertion_depth_needed
# How far the pallet's centre lies left of the forks' line, and the radians that it is turned left.
float64 lateral_error
float64 yaw_error
TineClearance left_tine
TineClearance right_tine
# How deep both pockets have been seen to be free.
float64 seen_depth

# The pallets stacked on it, lowest first.
string[] stacked_ids
# From its deck to the top of all that stands on it, as far up as the camera has seen.
float64 load_height
