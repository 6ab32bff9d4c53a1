# Every pallet confirmed in one camera frame, nearest first. Empty when there is none.

# The stamp and frame of the image or cloud.
std_msgs/Header header
Pallet[] pallets
