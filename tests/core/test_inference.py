import hashlib
import json

import numpy as np
import onnxruntime
import pytest

from depot_core.errors import ModelError
from depot_core.inference import FORMAT_VERSION, METADATA_KEY, Model, candidate_providers

METADATA = {"format_version": FORMAT_VERSION, "kind": "pallet", "anchors": [1, 2]}


def field(number, content):
    """A length-delimited protobuf field. The runtime has no `onnx` package to write models with."""
    assert len(content) < 128
    return bytes([number << 3 | 2, len(content)]) + content


def write_negating_model(path, metadata):
    float_tensor = field(2, field(1, b"\x08\x01"))
    node = field(1, field(1, b"x") + field(2, b"y") + field(4, b"Neg"))
    ends = field(11, field(1, b"x") + float_tensor) + field(12, field(1, b"y") + float_tensor)
    ir_version_7, opset_13 = b"\x08\x07", field(8, b"\x10\x0d")
    entry = field(14, field(1, METADATA_KEY.encode()) + field(2, json.dumps(metadata).encode()))
    path.write_bytes(ir_version_7 + field(7, node + field(2, b"g") + ends) + opset_13 + entry)
    return path


def test_a_model_runs_and_describes_itself(tmp_path):
    path = write_negating_model(tmp_path / "m.onnx", METADATA)
    model = Model(path, "pallet", provider="cpu")
    assert model.run({"x": np.float32([1, -2])})[0].tolist() == [-1, 2]
    assert (model.provider, model.metadata) == ("cpu", METADATA)
    assert model.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_provider_is_the_one_taken_not_the_one_asked_for(tmp_path):
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("needs an ONNX Runtime without CUDA")
    model = Model(write_negating_model(tmp_path / "m.onnx", METADATA), "pallet", "tensorrt")
    assert model.provider == "cpu"


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [("auto", ["Tensorrt", "CUDA", "CPU"]), ("cuda", ["CUDA", "CPU"]), ("cpu", ["CPU"])],
)
def test_providers_are_tried_fastest_first(wanted, expected):
    available = [f"{name}ExecutionProvider" for name in ("Azure", "CPU", "CUDA", "Tensorrt")]
    assert candidate_providers(wanted, available) == [f"{n}ExecutionProvider" for n in expected]


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({**METADATA, "kind": "waybill"}, "a waybill model, not a pallet model"),
        ({**METADATA, "format_version": FORMAT_VERSION + 1}, "upgrade"),
        ({}, "no valid 'depot' metadata"),
    ],
)
def test_a_model_made_for_something_else_is_refused(tmp_path, metadata, cause):
    with pytest.raises(ModelError, match=f"m.onnx .*{cause}"):
        Model(write_negating_model(tmp_path / "m.onnx", metadata), "pallet")


def test_a_missing_or_corrupt_model_is_named(tmp_path):
    path = tmp_path / "m.onnx"
    with pytest.raises(ModelError, match=r"cannot read the model .*m\.onnx"):
        Model(path, "pallet")
    path.write_bytes(b"not a model")
    with pytest.raises(ModelError, match=r"cannot load the model .*m\.onnx"):
        Model(path, "pallet")
