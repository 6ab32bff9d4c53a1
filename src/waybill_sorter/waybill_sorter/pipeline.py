"""An image in, labels and their sort codes out."""
