"""How labels are found and read."""

from __future__ import annotations

from dataclasses import dataclass

from depot_core.settings import DetectorSettings, setting


@dataclass(frozen=True)
class ReadingSettings(DetectorSettings):
    """`model` is the network that finds labels in a frame, and `min_score` applies to those."""

    parts_model: str = setting(
        "", "Path of the model that finds a label's logos, barcodes and lines. Empty: shipped."
    )
    code_model: str = setting("", "Path of the model that reads a line. Empty: shipped.")
    carriers: str = setting("", "The folder that `depot enrol` wrote to. Empty adds no carrier.")
    min_confidence: float = setting(
        0.99, "A code that is read with a lower probability is doubtful.", low=0.5, high=1.0
    )
    position_prior: bool = setting(
        True, "Place the code from the logos and the barcode, where the layout is known."
    )
    read_barcode: bool = setting(True, "Decode the barcode into the tracking number.")
