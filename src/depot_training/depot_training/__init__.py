"""PyTorch networks, their data, training and export."""
