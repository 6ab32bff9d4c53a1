# The least gap in metres between a tine and each side of its pocket, if driven straight in to
# full depth. A negative gap is a collision.
float64 left
float64 right
float64 above
float64 below
