# Every parcel in view, or on its way from there to the decision line. Empty when there is none.

# The stamp and frame of the image.
std_msgs/Header header
Parcel[] parcels
