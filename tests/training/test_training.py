"""Data, losses, the loop and export, on networks small enough to train in a test."""

import numpy as np
import pytest
import torch

from depot_core.boxes import iou
from depot_core.errors import DepotError, ModelError, SettingsError
from depot_core.inference import Model
from depot_training import loop
from depot_training.anchors import cluster_shapes
from depot_training.pallet.augment import augment
from depot_training.pallet.dataset import TARGET
from depot_training.pallet.detector_task import DetectorTask
from depot_training.recipe import load_recipe
from depot_training.shards import load_split
from depot_training.simulate import make_example, simulate
from depot_training.workflow import export_checkpoint, train_recipe
from pallet_perception.pipeline import MODELS
from trained_models import assert_suits_the_tx2, brief, network_in


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    simulate(brief("pallet"), folder)
    return folder


def assert_exported_alike(model_path):
    recipe, task, network = network_in(model_path.with_suffix(".weights.pt"))
    model, rng = Model(model_path, recipe["kind"], "cpu"), np.random.default_rng(3)
    for _ in range(4):
        batch = task.batch(rng, [make_example(recipe, rng)])
        feeds = {name: batch[name] for name in task.inputs}
        with torch.no_grad():
            expected = network(*map(torch.from_numpy, feeds.values()))
        for ours, theirs in zip(model.run(feeds), expected):
            # Proposals that tie may come in either order, so look at the best one only.
            rows = 1 if recipe["kind"] == "pallet" else None
            np.testing.assert_allclose(ours[0, :rows], theirs[0, :rows], rtol=1e-3, atol=1e-4)


def test_the_split_is_seven_two_one_with_no_frame_twice(data):
    splits = [load_split(data, name) for name in ("train", "validation", "test")]
    assert [len(split) for split in splits] == [28, 8, 4]
    assert len({example["depth"].tobytes() for split in splits for example in split}) == 40


def test_augmented_corners_stay_on_their_face():
    depth = np.zeros((1, 160, 192), np.uint16)
    depth[0, 50:70, 20:80] = 2000
    corners = np.array([[[20, 50], [80, 50], [80, 70], [20, 70]]], np.float32)
    lefts = set()
    for seed in range(40):
        changed = augment(np.random.default_rng(seed), {"depth": depth, "corners": corners})
        (left, top), _, (right, bottom), _ = changed["corners"][0].astype(int)
        assert (right - left, bottom - top) == (60, 20)
        assert np.mean(np.abs(changed["depth"][0, top:bottom, left:right] - 2) < 0.25) > 0.95
        lefts.add(left)
    assert lefts == {20, 112}


def test_anchors_cluster_by_overlap_and_not_by_distance():
    shapes = np.array([[8, 2], [20, 5], [150, 40]])
    sizes = np.repeat(shapes, 100, 0) * np.random.default_rng(0).uniform(0.8, 1.2, (300, 2))
    np.testing.assert_allclose(cluster_shapes(sizes, 3), shapes, rtol=0.05)


@pytest.mark.parametrize(("guided", "share"), [(True, 0.1), (False, 1)])
def test_guided_anchors_keep_a_tenth_of_the_positions(guided, share):
    network = DetectorTask(**load_recipe("pallet")["network"], guided=guided).build(None).eval()
    proposals = network.propose(torch.rand(1, 1, 160, 192) + 1, torch.full((1, 2), 0.005))
    assert proposals.positions.shape[1] == share * proposals.location_logits.shape[1]


def test_the_detector_learns_a_few_frames(data, tmp_path):
    examples = [e for e in load_split(data, "train") if (e["labels"] == TARGET).sum() == 1][:4]
    recipe = brief("pallet", steps=200)
    task = DetectorTask(**recipe["network"])
    torch.manual_seed(0)
    network, batch = task.build(examples), task.batch(np.random.default_rng(0), examples)
    schedule = loop.Schedule(**recipe["training"])
    loop.train(
        network, lambda _: batch, lambda b: task.losses(network, b), schedule, tmp_path / "c", {}
    )
    with torch.no_grad():
        scores, boxes, _ = network(*(torch.from_numpy(batch[name]) for name in task.inputs))
    for index, corners in enumerate(batch["corners"][:, 0]):
        truth = np.concatenate([corners.min(0), corners.max(0)])
        assert iou(boxes[index, scores[index].argmax()].numpy()[None], truth[None]) > 0.6


def test_an_interrupted_run_resumes_to_the_same_weights(data, tmp_path, monkeypatch):
    train_recipe(brief("pallet"), data, tmp_path / "whole.pt")
    save = loop.save_checkpoint

    def save_and_stop_at_three(path, state):
        save(path, state)
        if state["step"] == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "save_checkpoint", save_and_stop_at_three)
    with pytest.raises(KeyboardInterrupt):
        train_recipe(brief("pallet"), data, tmp_path / "broken.pt")
    train_recipe(brief("pallet"), data, tmp_path / "broken.pt")
    whole, broken = (loop.load_checkpoint(tmp_path / name) for name in ("whole.pt", "broken.pt"))
    torch.testing.assert_close(broken["weights"], whole["weights"], atol=1e-3, rtol=1e-3)
    with pytest.raises(SettingsError, match="no run of this recipe"):
        train_recipe(brief("pallet", rate=0.1), data, tmp_path / "whole.pt")


@pytest.mark.parametrize(
    "name", ["pallet", "pallet_edges", pytest.param("pallet_full", marks=pytest.mark.slow)]
)
def test_each_recipe_trains_and_exports(name, tmp_path):
    recipe = brief(name, steps=3, batch=2)
    simulate(recipe, tmp_path)
    train_recipe(recipe, tmp_path, tmp_path / "run.pt")
    export_checkpoint(tmp_path / "run.pt", tmp_path / "model.onnx")
    assert Model(tmp_path / "model.onnx", recipe["kind"]).metadata["recipe"] == recipe


@pytest.mark.parametrize("name", ["pallet", "pallet_edges"])
def test_a_shipped_model_suits_the_tx2_and_is_its_recipes(name):
    path = MODELS / f"{name}.onnx"
    assert_suits_the_tx2(path)
    assert_exported_alike(path)


def test_fine_tuning_starts_from_the_shipped_weights(data, tmp_path):
    shipped = MODELS / "pallet.weights.pt"
    train_recipe(brief("pallet", rate=1e-6, steps=1), data, tmp_path / "tuned.pt", shipped)
    before, after = (network_in(path)[2] for path in (shipped, tmp_path / "tuned.pt"))
    torch.testing.assert_close(after.location.weight, before.location.weight, atol=1e-4, rtol=0)
    with pytest.raises(ModelError, match="another network"):
        train_recipe(brief("pallet"), data, tmp_path / "x.pt", MODELS / "pallet_edges.weights.pt")


def test_faults_are_named(tmp_path):
    (tmp_path / "text.pt").write_text("not a checkpoint")
    with pytest.raises(ModelError, match="cannot read the checkpoint"):
        export_checkpoint(tmp_path / "text.pt", tmp_path / "model.onnx")
    with pytest.raises(DepotError, match="holds no train examples"):
        train_recipe(brief("pallet"), tmp_path, tmp_path / "run.pt")
    with pytest.raises(SettingsError, match="pallet_edges"):
        load_recipe("palet")
