"""A depth frame in, pallet poses out."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from depot_core.frame import DepthFrame
from depot_core.inference import Model
from depot_core.pinhole import Pinhole
from depot_core.upright import turned_upright
from pallet_perception.catalogue import Catalogue
from pallet_perception.detector import detect
from pallet_perception.face.measure import measure_face, source_box
from pallet_perception.face.sampling import NotAFace
from pallet_perception.forks import TineMask
from pallet_perception.overlaps import one_face_each
from pallet_perception.result import Pallet, PalletResult, Unconfirmed
from pallet_perception.settings import PalletSettings

MODELS = Path(__file__).with_name("models")


class PalletPipeline:
    """Keeps the models loaded. Each frame is judged on its own."""

    def __init__(self, settings: PalletSettings | None = None) -> None:
        self.settings = settings = settings or PalletSettings()
        path = settings.model or MODELS / "pallet.onnx"
        self.model = Model(path, "pallet", settings.provider, settings.threads)
        # It is so small that a copy to a GPU would take longer than running it.
        self._edge_model = Model(MODELS / "pallet_edges.onnx", "pallet_edges", "cpu")
        self._catalogue = Catalogue.load(settings.catalogue)

    def warm_up(self) -> None:
        """Run the detector once, which is when TensorRT builds its engine."""
        self.process(DepthFrame(np.ones((48, 64), np.float32), Pinhole(64, 48, 60, 60, 31.5, 23.5)))

    def process(self, frame: DepthFrame, tines: TineMask | None = None) -> PalletResult:
        """Find the pallets in a frame. The truck's own `tines` do not block a pocket."""
        settings = self.settings
        frame, turn = turned_upright(frame)
        if tines is not None and turn is not None:
            tines = tines.rotated(turn)
        pallets: list[Pallet] = []
        unconfirmed = []
        for detection in detect(self.model, frame, settings.min_score, settings.suppression):
            try:
                pallet = measure_face(
                    frame, detection, self._edge_model, self._catalogue, settings, tines
                )
            except NotAFace as reason:
                box = source_box(frame, detection.corners)
                unconfirmed.append(Unconfirmed(detection.score, box, str(reason)))
            else:
                pallets.append(pallet)
        pallets = one_face_each(pallets)
        if turn is not None:
            pallets = [pallet.rotated(turn.T) for pallet in pallets]
        pallets.sort(key=lambda pallet: float(pallet.position @ pallet.position))
        return PalletResult(tuple(pallets), tuple(unconfirmed))
