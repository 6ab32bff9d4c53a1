"""What running detectors say of themselves, and where inference runs."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

import onnxruntime

from depot_core.doctor.findings import Finding, error, warning
from depot_core.evidence.digest import Evidence
from depot_core.inference import Model, candidate_providers

_WARN, _ERROR = 1, 2
_JETSON_MARK = Path("/etc/nv_tegra_release")
_REMEDY = "install the onnxruntime-gpu that matches CUDA and TensorRT, or set provider to cpu"


def check_nodes(evidence: Evidence, configured_provider: str) -> Iterator[Finding]:
    for name, report in sorted(evidence.reports.items()):
        asked = evidence.parameters.get(name, {}).get("provider", configured_provider)
        yield from _check_fallback(name, asked, report.values.get("provider", ""))
        if report.level >= _WARN:
            is_active = report.values.get("state") == "active"
            yield (error if report.level >= _ERROR else warning)(
                "node",
                f"{name} says: {report.message}",
                "see its log" if is_active else "launch it with autostart:=true, or activate it",
            )


def check_this_machine(model: Model, asked: str) -> Iterator[Finding]:
    """`model` was loaded here, with that provider asked for."""
    yield from _check_fallback("this machine", asked, model.provider)
    has_gpu_build = len(candidate_providers("auto", onnxruntime.get_available_providers())) > 1
    if asked == "auto" and model.provider == "cpu" and (has_gpu_build or _JETSON_MARK.exists()):
        cause = "its GPU providers do not start" if has_gpu_build else "it has no GPU provider"
        yield warning("inference", f"ONNX Runtime falls back to the CPU here: {cause}", _REMEDY)


def _check_fallback(where: str, asked: str, taken: str) -> Iterator[Finding]:
    if taken and asked not in ("auto", taken):
        problem = f"the provider is set to {asked}, but {where} fell back to {taken}"
        yield error("inference", problem, _REMEDY)
