"""Short training runs, and what every shipped model must be."""

import onnx

from depot_core.inference import Model
from depot_training import loop
from depot_training.export import REFUSED_OPERATORS
from depot_training.recipe import load_recipe
from depot_training.workflow import TASKS


def brief(name, **training):
    recipe = load_recipe(name)
    recipe["data"]["examples"] = 40
    recipe["training"].update({"steps": 6, "batch": 4, "bfloat16": False, **training})
    return recipe


def network_in(checkpoint):
    saved = loop.load_checkpoint(checkpoint)
    task = TASKS[saved["recipe"]["kind"]](**saved["recipe"]["network"])
    network = task.build(None)
    network.load_state_dict(saved["weights"])
    return saved["recipe"], task, network.eval()


def assert_suits_the_tx2(path):
    name = path.stem
    model, metadata = onnx.load(path), Model(path, name).metadata
    assert path.stat().st_size < 6e6
    assert (model.ir_version, model.opset_import[0].version) == (7, 13)
    assert not REFUSED_OPERATORS & {node.op_type for node in model.graph.node}
    assert all(d.dim_value for value in model.graph.input for d in value.type.tensor_type.shape.dim)
    assert metadata["recipe"] == load_recipe(name)
    assert metadata["steps"] == metadata["recipe"]["training"]["steps"]
