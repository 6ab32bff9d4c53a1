"""Follows pallets from frame to frame in the fixed frame."""
