"""The waybill networks: their truth, their losses, the frozen backbone and export."""

import functools

import cv2
import numpy as np
import pytest
import torch

from depot_core.errors import DepotError, SettingsError
from depot_core.inference import Model
from depot_core.turned_box import TurnedBox
from depot_sim.parcels import fonts
from depot_sim.parcels.fonts import Fonts
from depot_training import loop
from depot_training.shards import write_shard
from depot_training.simulate import make_example
from depot_training.waybill.evaluation import run_trial, table_row
from depot_training.waybill.lines import legible
from depot_training.waybill.trials import TRIALS
from depot_training.waybill.yolo_task import YoloTask, moved_about
from depot_training.workflow import export_checkpoint, train_recipe
from trained_models import assert_suits_the_tx2, brief, network_in
from waybill_sorter.pipeline import MODELS, WaybillPipeline

SHIPPED = ["waybill", "waybill_parts", "waybill_code"]


def example(recipe, rng):
    return make_example(recipe, rng, with_any_font=True)


def write_examples(recipe, folder):
    for shard in (0, 7):
        write_shard(folder, lambda rng: example(recipe, rng), 0, 4, shard)


@pytest.mark.parametrize("shape", [(96, 64), (64, 64)])
def test_boxes_move_with_the_picture(shape):
    box = TurnedBox(34, 30, 20, 6, 0.4)
    image = cv2.fillConvexPoly(np.zeros(shape, np.float32), box.corners.round().astype(int), 255)
    boxes = torch.tensor([[[1, *vars(box).values()]]]).repeat(40, 1, 1)
    torch.manual_seed(0)
    for moved, rows in zip(*moved_about(torch.from_numpy(image).repeat(40, 1, 1), boxes)):
        there = TurnedBox(*rows[0, 1:].tolist())
        assert there.resized(0.8 * there.width, 2).cut_out(moved.numpy(), 8, 2).min() > 240


def test_the_yolo_learns_a_box_with_its_axis(tmp_path, request):
    # So small a network's threads only wait for each other.
    request.addfinalizer(functools.partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)
    box = TurnedBox(30, 50, 36, 10, 2.5)
    image = cv2.fillConvexPoly(np.zeros((96, 64), np.uint8), box.corners.round().astype(int), 200)
    batch = {
        "image": image[None].repeat(8, 0),
        "boxes": np.tile(np.float32([1, *vars(box).values()]), (8, 1, 1)),
    }
    size = {"stem": 8, "stem_stride": 2, "widths": [16] * 4, "depths": [1] * 4, "neck": [16] * 3}
    task = YoloTask(64, 96, **size, neck_depth=1, proposals=1)
    torch.manual_seed(0)
    network, schedule = task.build(None), loop.Schedule("adamw", 0.01, 0.9, 0, 8, 250)
    loop.train(
        network, lambda _: batch, lambda b: task.losses(network, b), schedule, tmp_path / "c", {}
    )
    with torch.no_grad():
        found = network(torch.from_numpy(image)[None].float())[0, :, 0].numpy()
    assert found[:, 0].argmax() == 1
    np.testing.assert_allclose(found[1, 1:5], [30, 50, 36, 10], atol=4)
    np.testing.assert_allclose(found[1, 5:7], [np.cos(5), np.sin(5)], atol=0.3)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ((0, 0), "AB CD"),
        ((48, 50), "AB CD"),
        ((44, 50), "AB C~"),
        ((40, 50), "AB C"),
        ((10, 20), "A~CD"),
    ],
)
def test_the_readers_truth_is_only_what_shows(columns, expected):
    covered = np.zeros((4, 50), bool)
    covered[:, slice(*columns)] = True
    spans = np.array([[0, 10], [10, 20], [20, 30], [30, 40], [40, 50]])
    assert legible("AB CD", spans, np.ones((4, 50)), covered) == expected


def test_the_backbone_is_frozen_and_then_unfrozen(tmp_path):
    shipped = MODELS / "waybill_parts.weights.pt"
    write_examples(brief("waybill_parts"), tmp_path)
    before = network_in(shipped)[2]
    for steps, stays in ((2, True), (3, False)):
        recipe, checkpoint = (
            brief("waybill_parts", steps=steps, batch=2, frozen_steps=2),
            tmp_path / f"{steps}.pt",
        )
        train_recipe(recipe, tmp_path, checkpoint, shipped)
        after = network_in(checkpoint)[2]
        pairs = zip(before.backbone.state_dict().values(), after.backbone.state_dict().values())
        assert {torch.equal(*pair) for pair in pairs} == {stays}
        assert not torch.equal(before.heads[0].weight, after.heads[0].weight)
    with pytest.raises(SettingsError, match="--start"):
        train_recipe(recipe, tmp_path, tmp_path / "cold.pt")


@pytest.mark.parametrize(
    "name", ["waybill", "waybill_code", pytest.param("waybill_parts_full", marks=pytest.mark.slow)]
)
def test_each_recipe_trains_and_exports(name, tmp_path):
    recipe = brief(name, steps=2, batch=2, frozen_steps=0)
    write_examples(recipe, tmp_path)
    train_recipe(recipe, tmp_path, tmp_path / "run.pt")
    export_checkpoint(tmp_path / "run.pt", tmp_path / "model.onnx")
    assert Model(tmp_path / "model.onnx", recipe["kind"]).metadata["recipe"] == recipe


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_suits_the_tx2_and_is_its_weights(name):
    assert_suits_the_tx2(MODELS / f"{name}.onnx")
    recipe, _, network = network_in(MODELS / f"{name}.weights.pt")
    image = example(recipe, np.random.default_rng(1))["image"][None].astype(np.float32)
    (ours,) = Model(MODELS / f"{name}.onnx", name, "cpu").run({"image": image})
    with torch.no_grad():
        theirs = network(torch.from_numpy(image)).numpy()
    # Proposals that tie may come in either order, so look at the best label only.
    compared = np.s_[0] if name == "waybill_code" else np.s_[0, 0, 0]
    np.testing.assert_allclose(ours[compared], theirs[compared], rtol=1e-3, atol=1e-3)


def test_no_font_is_both_trained_and_tested_on_and_missing_ones_are_named(monkeypatch, tmp_path):
    assert not {*fonts._TRAINING_LATIN, *fonts._TRAINING_CHINESE} & {
        *fonts._HELD_OUT_LATIN,
        *fonts._HELD_OUT_CHINESE,
    }
    monkeypatch.setattr(fonts, "SYSTEM_FONTS", tmp_path)
    with pytest.raises(DepotError, match="apt install fonts-cantarell"):
        Fonts.held_out.__wrapped__()


def test_a_trial_counts_what_was_read(tmp_path):
    pipeline = WaybillPipeline()
    whole, cut = (
        run_trial(pipeline, TRIALS[name], 6, 5, tmp_path, Fonts.packaged())
        for name in ("core", "cut")
    )
    assert whole["read"] > 0.8
    assert whole["logo_ap75"] > 0.8
    assert (cut["read"], cut["misread"]) == (0, 0)
    assert table_row(cut).startswith("| cut | 6 |")
