"""Pallet poses from time-of-flight depth."""
