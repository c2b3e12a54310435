import dataclasses
import json

import keras
import numpy as np
import pytest
from PIL import Image

from tests.doors import opys
from tests.pictures import SHARED, needs_shared, photo
from tests.training.test_networks import build
from training.examples import Example, lessons
from training.fitting import best_epoch, fit
from training.photo_sets import DataError, read_photos
from training.recipes import RECIPES, Schedule

CAPTIONS = {"chelsea": "a striped cat looks up", "coffee": "hot coffee in one red cup"}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    lines = ["image;caption"]
    for name, caption in CAPTIONS.items():
        for angle in range(10):
            photo(name).rotate(angle).save(folder / f"{name} {angle}.jpg")
            lines += [f"{name} {angle}.jpg;{caption.capitalize()}."] * 10
    (folder / "captions.csv").write_text("\r\n".join(lines), "utf-8-sig")
    return folder


@pytest.mark.parametrize(
    ("recipe", "optimizer"), [("inception-lstm", "rmsprop"), ("siglip", "adam")]
)
def test_a_user_trains_on_their_own_folder_and_describes_with_it(own, tmp_path, recipe, optimizer):
    train = (
        "train",
        recipe,
        "--data",
        own,
        "--out",
        tmp_path,
        "--epochs",
        20,
        "--optimizer",
        optimizer,
    )
    done = opys(*train)
    assert done.returncode == 0, done.stderr
    assert Image.open(tmp_path / "curves.png").width > 500
    assert any((tmp_path / "tensorboard").glob("events.*"))

    scored = opys("evaluate", done.stdout.strip(), "--data", own, "--out", tmp_path)
    scores = json.loads(scored.stdout)
    assert scores["BLEU-4"] == scores["METEOR"] == scores["ROUGE-L"] == 100
    assert scores["sure"] == 0  # it has no calibration
    assert Image.open(tmp_path / "sheet.jpg").width > 500

    clash = opys(*train, "--seed", 7)
    assert clash.returncode == 1
    assert "other data or options" in clash.stderr


def run(folder, stop_after=None, dev_sentence=(5, 6, 7), monkeypatch=None):
    network, source = build("transformer")
    folder.mkdir(exist_ok=True)
    recipe = dataclasses.replace(
        RECIPES["siglip"], epochs=8, batch_tokens=16, learning_rate=0.01, patience=2
    )

    def report(history, _):
        if len(history) == stop_after:
            raise KeyboardInterrupt

    monkeypatch.setattr("training.fitting._report", report)
    train = [Example(source + i / 10, [[5, 6, 7]]) for i in range(12)]
    dev = [Example(source, [dev_sentence])]
    history = fit(network, *lessons(lambda _: train, dev, recipe), recipe, folder)
    return [row["dev_loss"] for row in history]


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    unbroken = run(tmp_path / "a", monkeypatch=monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "b", stop_after=2, monkeypatch=monkeypatch)
    np.testing.assert_allclose(run(tmp_path / "b", monkeypatch=monkeypatch), unbroken, atol=1e-3)


def test_training_stops_when_dev_gets_worse(tmp_path, monkeypatch):
    losses = run(tmp_path, dev_sentence=(20, 21, 22, 23), monkeypatch=monkeypatch)
    assert len(losses) == np.argmin(losses) + 3 < 8


def test_a_diverged_epoch_is_never_the_best():
    assert best_epoch([{"dev_loss": loss} for loss in (2, 1, np.nan)]) == 2


def test_further_outputs_learn_at_three_tenths_of_the_first(tmp_path):
    source = keras.Input((4,))
    heads = [keras.layers.Dense(3, kernel_initializer="zeros") for _ in range(3)]
    network = keras.Model(source, [head(source) for head in heads])
    x, y = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32), np.int32([0, 1, 2] * 2)
    plain = Schedule(epochs=1, learning_rate=1.0, optimizer="sgd", label_smoothing=0.1)
    fit(network, [[lambda: (x, y)]], [lambda: (x, y)], plain, tmp_path)
    step = x.T @ (0.9 * np.eye(3)[y] + 0.1 / 3 - 1 / 3) / len(x)  # of smoothed cross-entropy
    for head, weight in zip(heads, (1, 0.3, 0.3), strict=True):
        np.testing.assert_allclose(head.kernel, weight * step, atol=1e-6)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"file,text\na.jpg,a dog\n", "columns image and caption"),
        (b"image,caption\na.jpg,a dog, a cat\n", "row 2"),
        ("image,caption\nкіт.jpg,a cat\n".encode("cp1251"), "not UTF-8"),
        (b"image,caption\na.jpg,a dog\n", "missing"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, table, message):
    (tmp_path / "captions.csv").write_bytes(table)
    with pytest.raises(DataError, match=message):
        read_photos(tmp_path, "dev")


@needs_shared
def test_flickr8k_has_its_official_split():
    splits = [read_photos(SHARED / "flickr8k", split) for split in ("train", "dev", "test")]
    assert [len(photos) for photos in splits] == [6000, 1000, 1000]
    assert len({photo.path for photos in splits for photo in photos}) == 8000
