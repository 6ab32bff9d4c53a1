"""An ONNX model on the fastest provider that this machine has."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sys
from pathlib import Path
from typing import Any, Mapping

import onnxruntime

from depot_core.arrays import Array
from depot_core.errors import ModelError

METADATA_KEY = "depot"
"""The ONNX metadata entry that holds our JSON: `format_version`, `kind` and the model's own."""
FORMAT_VERSION = 1

_PROVIDERS_FASTEST_FIRST = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
_LOG_ERRORS_ONLY = 3


def candidate_providers(wanted: str, available: list[str]) -> list[str]:
    """ONNX Runtime's names for the wanted provider and the slower ones that may stand in."""
    names = list(_PROVIDERS_FASTEST_FIRST)
    if wanted not in ("auto", *names):
        raise ModelError(f"unknown provider '{wanted}'; choose from auto, {', '.join(names)}")
    first = 0 if wanted == "auto" else names.index(wanted)
    return [name for name in list(_PROVIDERS_FASTEST_FIRST.values())[first:] if name in available]


def read_model(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from error


class Session:
    """Any ONNX model, ready to run. `path` names it in errors."""

    def __init__(self, content: bytes, path: str | Path, provider: str, threads: int) -> None:
        self.path = Path(path)
        self._session = self._open_session(content, provider, threads)
        self._output_names = [output.name for output in self._session.get_outputs()]
        self.properties: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    @property
    def provider(self) -> str:
        """`tensorrt`, `cuda` or `cpu`: asked of the session, since it falls back silently."""
        taken = self._session.get_providers()[0]
        return next(ours for ours, name in _PROVIDERS_FASTEST_FIRST.items() if name == taken)

    def run(self, feeds: Mapping[str, Array]) -> list[Array]:
        """All outputs, in the model's order."""
        outputs: list[Array] = self._session.run(self._output_names, feeds)
        return outputs

    def _open_session(self, content: bytes, provider: str, threads: int) -> Any:
        providers = candidate_providers(provider, onnxruntime.get_available_providers())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.log_severity_level = _LOG_ERRORS_ONLY
        # Idle threads would otherwise burn a core between frames.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            # A failing GPU provider is reported with print(), and standard output is for results.
            with contextlib.redirect_stdout(sys.stderr):
                return onnxruntime.InferenceSession(content, options, providers=providers)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"cannot load the model {self.path}: {error}") from error


class Model(Session):
    """A model that was exported for one kind of detector."""

    def __init__(
        self, path: str | Path, kind: str, provider: str = "auto", threads: int = 1
    ) -> None:
        content = read_model(path)
        super().__init__(content, path, provider, threads)
        self.sha256 = hashlib.sha256(content).hexdigest()
        self.metadata = self._read_metadata(kind)

    def _read_metadata(self, kind: str) -> dict[str, Any]:
        try:
            metadata = json.loads(self.properties[METADATA_KEY])
            version, made_for = int(metadata["format_version"]), metadata["kind"]
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"the model {self.path} has no valid '{METADATA_KEY}' metadata; "
                "make it with `depot export`"
            ) from error
        if version > FORMAT_VERSION:
            raise ModelError(
                f"the model {self.path} has format {version}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade Depot Vision"
            )
        if made_for != kind:
            raise ModelError(f"the model {self.path} is a {made_for} model, not a {kind} model")
        return dict(metadata)
