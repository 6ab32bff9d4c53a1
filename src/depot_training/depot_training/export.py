"""A trained network as one ONNX file that a Jetson TX2's runtime can load."""

from __future__ import annotations

import io
import json
import warnings
from pathlib import Path
from typing import Any, Sequence

import onnx
import torch
from torch import Tensor, nn

from depot_core.errors import ModelError
from depot_core.files import write_atomically
from depot_core.inference import FORMAT_VERSION, METADATA_KEY

OPSET, IR_VERSION = 13, 7
# TensorRT 8.2 lacks these, or they give shapes that depend on the data.
REFUSED_OPERATORS = {"RoiAlign", "NonZero", "Mod", "HardSwish", "GridSample", "NonMaxSuppression"}


def write_onnx(
    network: nn.Module,
    inputs: dict[str, Tensor],
    outputs: Sequence[str],
    metadata: dict[str, Any],
    path: Path,
) -> None:
    """Trace the network with static shapes, and store `metadata` in the file."""
    traced = io.BytesIO()
    with warnings.catch_warnings():
        # Tracing warns of each size that it fixes, and fixed sizes are what we want.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            traced,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
    refused = REFUSED_OPERATORS & {node.op_type for node in model.graph.node}
    if refused:
        raise ModelError(f"the network uses {', '.join(sorted(refused))}, which a TX2 cannot run")
    model.ir_version = IR_VERSION
    described = json.dumps({"format_version": FORMAT_VERSION, **metadata})
    onnx.helper.set_model_props(model, {METADATA_KEY: described})
    onnx.checker.check_model(model)
    write_atomically(path, model.SerializeToString())
