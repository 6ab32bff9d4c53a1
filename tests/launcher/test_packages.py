"""Each package.xml must declare what its code imports."""

import ast
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2] / "src"
ROSDEP_KEYS = {
    "PIL": "python3-pil",
    "cv2": "python3-opencv",
    "jinja2": "python3-jinja2",
    "lz4": "python3-lz4",
    "numba": "python3-numba",
    "numpy": "python3-numpy",
    "onnxruntime": "python3-onnxruntime-pip",
    "rich": "python3-rich",
    "torch": "python3-pytorch-pip",
    "transforms3d": "python3-transforms3d",
    "typer": "python3-typer",
    "yaml": "python3-yaml",
}
WITHOUT_A_KEY = {
    "faster_coco_eval",
    "mcap",
    "onnx",
    "openpyxl",
    "pypcd4",
    "rosbags",
    "zstandard",
    "zxingcpp",
}


def imports_of(package):
    for path in (package / package.name).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")[0]


@pytest.mark.skipif(sys.version_info < (3, 10), reason="needs sys.stdlib_module_names")
@pytest.mark.parametrize("name", sorted(path.parent.name for path in SOURCES.glob("*/setup.py")))
def test_the_manifest_declares_what_is_imported(name):
    manifest = ET.parse(SOURCES / name / "package.xml")
    needed = set(imports_of(SOURCES / name)) - sys.stdlib_module_names - WITHOUT_A_KEY - {name}
    declared = {element.text for element in manifest.iter("exec_depend")}
    assert not {ROSDEP_KEYS.get(module, module) for module in needed} - declared
