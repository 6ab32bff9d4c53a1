"""From a detection to a measured entry face. `measure` runs the steps in order."""
