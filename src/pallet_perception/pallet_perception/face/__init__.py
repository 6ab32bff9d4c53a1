"""From a detection to a measured entry face: `sketch`, `edges`, `surface`, `solve`, `pockets`."""
