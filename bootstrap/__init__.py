"""What `./depot` does before anything is installed. It uses the standard library alone."""
