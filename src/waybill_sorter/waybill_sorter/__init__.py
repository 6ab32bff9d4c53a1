"""Sort codes read off parcels, and a chute for each."""
