"""Write the peers' networks as ONNX files for speed.py, in an environment of their own.

python3 -m venv /tmp/peers && /tmp/peers/bin/pip install ultralytics onnx onnxslim onnxruntime
/tmp/peers/bin/python benchmarks/export_peers.py runs/peers

Ultralytics is AGPL, so it never enters the product's environment. The weights are random, which
does not change what a convolution costs.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

os.environ["YOLO_OFFLINE"] = "1"  # no downloads and no usage reports

import torch
from torchvision.models.detection import fasterrcnn_resnet50_fpn
from ultralytics import YOLO

# For each camera, the nearest input that YOLO's stride of 32 allows.
YOLO_INPUTS = {(176, 144): (192, 160), (640, 480): (640, 480)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    torch.manual_seed(0)
    for (width, height), size in YOLO_INPUTS.items():
        written = YOLO("yolo26n.yaml").export(format="onnx", imgsz=size[::-1])
        Path(written).replace(f"yolo26n-{width}.onnx")
        # At the camera's own size. By default it would enlarge each frame to 800 pixels high.
        network = fasterrcnn_resnet50_fpn(
            weights=None, weights_backbone=None, num_classes=2, min_size=height, max_size=width
        )
        image = torch.rand(1, 3, height, width)
        name = f"faster_rcnn-{width}.onnx"
        torch.onnx.export(network.eval(), (image,), name, opset_version=13, dynamo=False)


if __name__ == "__main__":
    main()
