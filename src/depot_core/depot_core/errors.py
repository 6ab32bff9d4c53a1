"""Faults that a user can fix. Each names its cause, so callers show it with no traceback."""


class DepotError(Exception):
    """Base of every expected fault."""


class FrameError(DepotError):
    """An image, cloud or file that cannot be used. The next one may be fine."""


class CalibrationError(DepotError):
    """A camera calibration that is missing, implausible or made for another image."""


class NoCalibrationError(CalibrationError):
    """A camera that has no calibration at all, which a detector that only reads does without."""


class SettingsError(DepotError):
    """A setting, or a file of settings, that is unknown, ill-typed or out of range."""


class ModelError(DepotError):
    """A model that cannot be loaded, or that is not made for this detector."""
