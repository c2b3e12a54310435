import json

import pytest
from PIL import Image

from tests.doors import classify, opys
from tests.pictures import SHARED, needs_shared, photo, saved

TEN = "airplane automobile bird cat deer dog frog horse ship truck".split()


def test_a_large_photo_gets_its_class_and_all_ten_scores(client, cat):
    answer = classify(client, cat).json
    scores = answer.pop("scores")
    assert list(scores) == TEN
    assert sum(scores.values()) == pytest.approx(1, abs=1e-4)
    assert 0.9 <= answer.pop("confidence") <= scores["cat"]
    assert answer == {"label": "cat", "label_uk": "кіт", "certainty": "sure", "model": "dinov2"}


@pytest.mark.parametrize("name", ["coffee", "astronaut", "brick", "page"])
@pytest.mark.parametrize("side", [32, 400])
def test_a_picture_of_something_else_is_none_of_the_ten(client, name, side):
    answer = classify(client, saved(photo(name).resize((side, side)), "PNG")).json
    assert answer["certainty"] == "none"
    assert answer["label"] == max(answer["scores"], key=answer["scores"].get)


@pytest.mark.parametrize("model", ["inception-v1", "mobilenet-v1"])
def test_a_thesis_network_is_never_sure_and_declines_an_empty_frame(client, cat, model):
    answer = classify(client, cat, model=model).json
    assert (answer["model"], answer["certainty"], list(answer["scores"])) == (model, "unsure", TEN)
    black = classify(client, saved(Image.new("RGB", (640, 480))), model=model).json
    assert (black["certainty"], black["confidence"]) == ("none", 0)


def test_asking_for_resnet_says_how_to_train_it(client, cat, cat_file):
    refusal = classify(client, cat, model="resnet-50")
    done = opys("classify", cat_file, "--model", "resnet-50")
    assert (refusal.status_code, refusal.json["code"], done.returncode) == (400, "not_shipped", 1)
    assert "opys train resnet-50" in refusal.json["detail"]
    assert "opys train resnet-50" in done.stderr


@pytest.mark.parametrize("model", ["siglip", "model/weights/dinov2", ""])
def test_a_bad_model_is_named(client, cat, model):
    refusal = classify(client, cat, model=model)
    assert refusal.status_code == 400
    assert "«model»" in refusal.json["detail"]


def test_the_command_words_its_certainty(cat_file, tmp_path):
    (tmp_path / "cup.png").write_bytes(saved(photo("coffee"), "PNG"))
    assert opys("classify", cat_file).stdout == "Це кіт.\n"
    assert "cup.png: Схоже, це фото не належить" in opys("classify", tmp_path).stdout
    assert opys("classify", cat_file, "--model", "inception-v1").stdout.startswith("Схоже, це ")
    assert "it holds a captioner" in opys("classify", cat_file, "--model", "siglip").stderr


@needs_shared
@pytest.mark.parametrize(
    ("model", "floor"), [("dinov2", 96.5), ("inception-v1", 87), ("mobilenet-v1", 83)]
)
def test_shipped_classifiers_keep_their_accuracy(model, floor, tmp_path):
    """On 200 pictures, so the floors are below the targets for all 10,000."""
    done = opys("evaluate", model, "--data", SHARED / "cifar10-sample", "--out", tmp_path)
    assert json.loads(done.stdout)["accuracy"] >= floor
    rows = [line.split(",") for line in (tmp_path / "confusion.csv").read_text().splitlines()[1:]]
    assert [sum(map(int, counts)) for label, *counts in rows if label in TEN] == [20] * 10


def test_a_server_does_not_start_with_a_classifier_that_is_not_there():
    done = opys("serve", "--port=0", OPYS_CLASSIFIER="resnet-50")
    assert (done.returncode, "opys train resnet-50" in done.stderr) == (1, True)
