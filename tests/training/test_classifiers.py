import json
import shutil

import keras
import numpy as np
import pytest
from PIL import Image

from model.graph import open_session
from tests.doors import opys
from tests.pictures import photo, saved
from training.class_sets import read_classes, read_parts
from training.networks.convolutional import NETWORKS, FusedNorm
from training.networks.layer_walk import write_classifier
from training.optimizers import make_optimizer
from training.photo_sets import DataError
from training.picture_batches import epochs
from training.recipes import RECIPES

CLASSES = {"кава": "coffee", "=кіт": "chelsea"}


def crops(name, count, seed):
    image, rng = photo(name), np.random.default_rng(seed)
    corners = rng.integers(0, 60, (count, 4)) * [1, 1, -1, -1] + [0, 0, *image.size]
    return [image.resize((32, 32), box=tuple(box.tolist())) for box in corners]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("classes")
    for part, count in (("train", 50), ("test", 8)):
        for label, name in CLASSES.items():
            (folder := root / part / label).mkdir(parents=True)
            (folder / "Thumbs.db").write_bytes(b"no picture")
            (folder / "._0.png").write_bytes(b"no picture")
            for number, crop in enumerate(crops(name, count, count)):
                (folder / f"{number}.PNG").write_bytes(saved(crop, "PNG"))
    return root


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_has_its_parts_and_its_graph_agrees_with_keras(name):
    keras.utils.set_random_seed(0)
    network, rng = NETWORKS[name](0.25, 10, 0.2), np.random.default_rng(0)
    pixels = rng.uniform(-1, 1, (8, 32, 32, 3)).astype(np.float32)
    for layer in network.layers:
        if isinstance(layer, FusedNorm):
            layer.gamma.assign(rng.uniform(0.5, 1, layer.gamma.shape))
            layer.momentum = 0
    network(pixels, training=True)  # leaves each norm with this batch's statistics
    logits = keras.tree.flatten(network(pixels))
    expected = np.asarray(keras.ops.softmax(logits[0] / 2))
    graph = write_classifier(network, 2).serialise()
    assert np.ptp(expected, axis=0).max() > 0.02
    np.testing.assert_allclose(
        open_session(graph).run(None, {"source": pixels})[0], expected, atol=0.008
    )

    kinds = [type(layer).__name__ for layer in network.layers]
    assert len(logits) == (3 if name == "inception-v1" else 1)
    assert graph.count(b'"\x04Gemm') == 1
    assert kinds.count("Concatenate") == (9 if name == "inception-v1" else 0)
    assert kinds.count("DepthwiseConv2D") == (13 if name == "mobilenet-v1" else 0)
    if name == "resnet-50":  # four of the convolutions project shortcuts
        assert (kinds.count("Conv2D") - 4 + kinds.count("Dense"), kinds.count("Add")) == (50, 16)


def test_the_fused_norm_trains_as_keras_own():
    x = np.random.default_rng(0).normal(3, 2, (64, 8, 8, 4)).astype(np.float32)
    ours, theirs = FusedNorm(momentum=0.9), keras.layers.BatchNormalization(momentum=0.9)
    np.testing.assert_allclose(ours(x, training=True), theirs(x, training=True), atol=1e-3)
    np.testing.assert_allclose(ours.get_weights(), theirs.get_weights(), atol=1e-3)


def test_the_thesis_schedule():
    recipe = RECIPES["inception-v1-thesis"]
    plan = epochs(np.zeros((47_500, 32, 32, 3), np.int8), np.zeros(47_500), recipe)
    assert sum(map(len, plan)) == 60_000
    assert plan[-1][-1]()[0].shape == (50, 32, 32, 3)
    config = make_optimizer(recipe, 60_000).get_config()
    assert config["learning_rate"] == pytest.approx(0.01)
    assert (config["momentum"], config["weight_decay"], config["global_clipnorm"]) == (
        0,
        None,
        None,
    )


def test_the_three_layouts_give_the_same_splits(folders, tmp_path):
    archive = tmp_path / "cifar" / "cifar-10-batches-bin"
    archive.mkdir(parents=True)
    (archive / "batches.meta.txt").write_text("\n".join(CLASSES) + "\n\n", "utf-8")
    for name, pictures in zip(
        ("data_batch_1", "test_batch"), read_parts(folders).values(), strict=True
    ):
        planes = (np.asarray(p.photo()).transpose(2, 0, 1).tobytes() for p in pictures)
        labels = (bytes([list(CLASSES).index(p.label)]) for p in pictures)
        (archive / f"{name}.bin").write_bytes(b"".join(map(bytes.__add__, labels, planes)))
    records = tmp_path / "records"
    assert opys("tfrecords", "--data", folders, "--out", records).returncode == 0
    assert (records / "labels.txt").read_text("utf-8") == "0:=кіт\n1:кава\n"

    def contents(folder, *splits):
        return {(p.label, p.photo().tobytes()) for s in splits for p in read_classes(folder, s)}

    assert len(contents(folders, "dev") - contents(folders, "train")) == 10
    assert contents(records, "dev") == contents(folders, "dev")
    for folder in (records, archive.parent):
        assert contents(folder, "test") == contents(folders, "test")
        assert contents(folder, "train", "dev") == contents(folders, "train", "dev")

    with (records / "test.tfrecord").open("r+b") as file:
        file.truncate(999)
    with pytest.raises(DataError, match=r"test\.tfrecord is damaged"):
        read_classes(records, "test")


@pytest.mark.parametrize(
    "recipe",
    [
        ("mobilenet-v1", "--multiplier=0.125", "--steps=200", "--no-mirror"),
        ("dinov2", "--epochs=3"),
    ],
)
def test_a_user_trains_on_classes_of_their_own(folders, tmp_path, cat_file, recipe):
    done = opys("train", *recipe, "--data", folders, "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    bundle = done.stdout.strip()
    assert Image.open(tmp_path / "run" / "curves.png").width > 300
    assert Image.open(tmp_path / "run" / "confusion.png").width > 200
    answer = json.loads(opys("classify", cat_file, "--json", OPYS_CLASSIFIER=bundle).stdout)
    assert (answer["label"], answer["label_uk"], answer["certainty"]) == ("=кіт", "=кіт", "unsure")
    scores = opys("evaluate", bundle, "--data", folders, "--out", tmp_path).stdout
    assert json.loads(scores)["accuracy"] == 100
    assert "'=кіт" in (tmp_path / "confusion.csv").read_text("utf-8")


def test_a_damaged_picture_is_named(folders, tmp_path):
    data = shutil.copytree(folders, tmp_path / "data")
    (data / "train" / "кава" / "bad.jpg").write_bytes(b"\xff\xd8\xff cut")
    done = opys("train", "mobilenet-v1", "--data", data, "--out", tmp_path / "run")
    assert done.returncode == 1
    assert "bad.jpg: damaged image" in done.stderr
