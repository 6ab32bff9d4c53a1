"""The pallet detector and the edge locator."""
