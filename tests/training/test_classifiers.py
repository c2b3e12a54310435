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
from training.classifying import _temperature
from training.networks.convolutional import NETWORKS, FusedNorm
from training.networks.layer_walk import write_classifier
from training.optimizers import make_optimizer
from training.photo_sets import DataError
from training.picture_batches import epochs
from training.recipes import RECIPES
from training.runs import begin_run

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
    for beside in ("._train.tfrecord", "train.tfrecord.idx"):
        (records / beside).write_bytes(b"no records")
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


def test_a_run_that_never_began_claims_nothing(tmp_path):
    begin_run(tmp_path, RECIPES["dinov2"], ["with a damaged picture"])
    assert begin_run(tmp_path, RECIPES["dinov2"], ["without it"]).is_dir()


def test_a_runs_own_pictures_never_become_a_class(folders):
    done = opys("train", "dinov2", "--data", folders, "--out", folders / "runs")
    assert (done.returncode, "inside the data" in done.stderr) == (2, True)


@pytest.mark.parametrize("names", [("Train", "Test"), ("seg_train", "testing set")])
def test_the_parts_are_known_by_their_usual_names(folders, tmp_path, names):
    for part, name in zip(("train", "test"), names, strict=True):
        shutil.copytree(folders / part, tmp_path / name)
    parts = read_parts(tmp_path)
    assert {part: len(pictures) for part, pictures in parts.items()} == {"train": 100, "test": 16}
    assert {picture.label for picture in parts["train"]} == set(CLASSES)


def test_a_model_that_met_other_pictures_is_sure_or_says_none(folders, tmp_path):
    data = shutil.copytree(folders, tmp_path / "data")
    (data / "train" / "none").mkdir()
    for number, crop in enumerate(crops("rocket", 50, 0)):
        crop.save(data / "train" / "none" / f"{number}.png")
    bundle = opys("train", "dinov2", "--epochs=3", "--data", data, "--out", tmp_path / "run").stdout
    for name, certainty in (("chelsea", "sure"), ("rocket", "none")):
        crops(name, 1, 1)[0].save(tmp_path / "new.png")
        done = opys("classify", tmp_path / "new.png", "--json", "--model", bundle.strip())
        assert json.loads(done.stdout)["certainty"] == certainty


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 10))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # drawn from the softmax
    assert _temperature(3 * logits, labels) == pytest.approx(3, rel=0.05)


def test_coco_gives_photos_of_one_class_or_of_none(tmp_path):
    rows = [
        ("A car on a road.", ["car"]),
        ("A pizza.", ["pizza"]),
        ("A dog and a cat.", ["dog", "cat"]),
        ("A busy street.", ["car"]),
        ("Two deer in a wood.", []),
    ]
    kinds = ["car", "pizza", "dog", "cat"]
    (tmp_path / "annotations").mkdir()
    (tmp_path / "val").mkdir()
    common = {
        "images": [{"id": i, "file_name": f"{i}.jpg"} for i in range(len(rows))],
        "categories": [{"id": i, "name": name} for i, name in enumerate(kinds)],
    }
    for kind, notes in {
        "captions": [{"image_id": i, "caption": text} for i, (text, _) in enumerate(rows)],
        "instances": [
            {"image_id": i, "category_id": kinds.index(name)}
            for i, (_, names) in enumerate(rows)
            for name in names
        ],
    }.items():
        path = tmp_path / "annotations" / f"{kind}_val.json"
        path.write_text(json.dumps(common | {"annotations": notes}))
    for image in common["images"]:
        (tmp_path / "val" / image["file_name"]).touch()
    found = {picture.file.name: picture.label for picture in read_classes(tmp_path, "dev")}
    assert found == {"0.jpg": "automobile", "1.jpg": "none"}
