"""`--report`: one HTML page, whose size and memory do not grow with the bag."""
