"""Tools that run a node as its own process and talk to it over DDS, on this machine alone."""
