"""A whole pick over DDS: the real node and pick client, around a simulated truck."""
