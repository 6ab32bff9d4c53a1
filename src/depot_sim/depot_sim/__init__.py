"""Synthetic scenes with exact truth."""
