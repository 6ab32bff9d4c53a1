# The one verdict on a parcel. Text is UTF-8, and empty where it was not read.

# The camera's frame, and the time at which the pose holds: the stamp of the image that led to the
# decision, or the time on the camera's clock if no image did.
std_msgs/Header header
# Unique across restarts, and the same as in ~/detections and ~/parcels. Act once on each.
string id

# When the parcel reaches the decision line at its present speed. Never act after it. It is zero
# unless the parcel is known to move towards the line: then act only while ~/parcels lists the id.
bool has_deadline
builtin_interfaces/Time deadline

string chute
# Empty unless the chute is the reject chute: unread, cut_off, doubtful, unrouted, no_label or
# conflicting_codes.
string reason

# As printed.
string sort_code
string[] segments
# The probability of that code, from all frames together.
float64 confidence
string carrier
string tracking_number

# False with no belt plane, and then the pose and the velocity are NaN.
bool has_pose
# The label's middle on the belt plane. +x runs the way its text does, and +z up from the belt.
geometry_msgs/Pose pose
# Metres a second, in the header's frame.
geometry_msgs/Vector3 velocity
# The TF frame that follows the label. Empty with no pose or no label, or when the pool of frame
# names has run out.
string tf_frame

# How many times its labels were seen.
uint32 sightings
# Whether the photo-eye saw it.
bool triggered
