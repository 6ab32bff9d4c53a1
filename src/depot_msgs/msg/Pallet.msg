# One entry face. Lengths are metres, and NaN where they were not measured.

# The same as in ~/detections and ~/detections_3d.
string id
# The TF frame that holds this pose. Empty when the pool of frame names has run out.
string tf_frame
float64 score

# In the array's frame. The origin is the bottom centre of the face, +x points into the pallet
# and +z up.
geometry_msgs/PoseWithCovariance pose

float64 face_width
float64 face_height
# Left, centre and right, as the forks see them.
float64[3] block_widths
# Left, then right.
Pocket[2] pockets

# The catalogue entry that the face matches. Empty when there is none.
string pallet_type
# Along +x, from that entry.
float64 length
