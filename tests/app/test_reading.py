import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw

from app.reading.layout import only_blobs
from app.web import create_app
from bench.print_samples import FONTS, render
from tests import screens
from tests.doors import caption
from tests.pictures import photo, saved

LINES = ["Молоко пастеризоване", "Вжити до 12.05.2027", "Keep refrigerated", "Ціна 45,50 грн"]


def on_a_table(card, angle=0):
    table = Image.new("RGB", (1000, 1000), "#7a5c40")
    table.paste(card, ((1000 - card.width) // 2, (1000 - card.height) // 2))
    return table.rotate(angle, Image.Resampling.BICUBIC, fillcolor="#7a5c40")


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 25, 160])
def test_a_label_is_read_unasked_in_order_at_any_angle(client, angle):
    answer = caption(client, saved(on_a_table(render(LINES, "label", FONTS[0]), angle))).json
    assert answer["text"].splitlines() == LINES
    assert "Текст: Молоко пастеризоване, Вжити до" in answer["spoken"]
    assert answer["notes"] == []


def test_columns_of_prose_are_read_one_after_the_other(client):
    page = Image.new("RGB", (1600, 500), "white")
    for left, lines in ((60, screens.LINES[:3]), (850, screens.LINES[3:])):
        ImageDraw.Draw(page).multiline_text(
            (left, 150), "\n".join(lines), "black", screens.font(28), spacing=20
        )
    starts = [
        line.split()[1]
        for line in caption(client, saved(page), read="true").json["text"].splitlines()
    ]
    assert starts == [line.split()[1] for line in screens.LINES]


def test_long_text_is_spoken_as_its_start_unless_asked_for(client):
    page = saved(screens.document())
    brief, whole = caption(client, page).json, caption(client, page, read="true").json
    assert len(brief["spoken"]) < 250 < len(brief["text"]) < len(whole["spoken"])


@pytest.mark.parametrize(
    ("box", "code"),
    [
        ((330, 0, 1240, 700), "text_left"),
        ((0, 0, 620, 700), "text_right"),
        ((330, 0, 700, 700), "text_back"),
    ],
)
def test_text_off_the_frame_says_where_to_move(client, box, code):
    answer = caption(client, saved(screens.document().crop(box)), read="true").json
    assert [note["code"] for note in answer["notes"]] == [code]


@pytest.mark.parametrize("name", ["chelsea", "coffee", "gravel", "grass", "brick"])
def test_texture_is_not_read_as_text(client, name):
    answer = caption(
        client, saved(Image.fromarray(getattr(skimage.data, name)())), read="true"
    ).json
    assert answer["text"] == ""
    assert answer["notes"][-1]["code"] == "no_text"


def test_a_round_thing_does_not_start_the_recognisers():
    pot, word = [[20, 20], [200, 20], [200, 190], [20, 190]], [[9, 9], [60, 9], [60, 30], [9, 30]]
    assert only_blobs(np.array([pot], float), 224)
    assert not only_blobs(np.array([pot, word], float), 224)


def test_a_photo_without_text_never_calls_the_reader(client, monkeypatch):
    monkeypatch.delattr("app.reading.TextReader.read")
    assert caption(client, saved(photo())).json["notes"] == []


def test_a_scene_that_only_suggests_print_is_not_read(client, monkeypatch):
    monkeypatch.setattr("model.picture_kind.has_print", lambda _: True)
    monkeypatch.delattr("app.reading.TextReader.read")
    assert "cat" in caption(client, saved(photo())).json["caption_en"]


def test_print_that_stands_out_in_a_scene_is_read(client, monkeypatch):
    monkeypatch.setattr("model.picture_kind.has_print", lambda _: True)
    scene = photo().resize((1804, 1200))
    scene.paste(render(["СМЕТАНА"], "sign", FONTS[0]), (60, 950))
    answer = caption(client, saved(scene)).json
    assert ("cat" in answer["caption_en"], answer["text"]) == (True, "СМЕТАНА")


def test_without_tesseract_the_caption_still_comes(client, monkeypatch):
    monkeypatch.setenv("PATH", "")
    answer = caption(client, saved(screens.document())).json
    assert answer["caption"]
    assert [note["code"] for note in answer["notes"]] == ["no_reader"]


def test_with_a_damaged_line_finder_the_caption_still_comes(monkeypatch, tmp_path):
    (tmp_path / "PP-OCRv6_det_small.onnx").write_bytes(b"cut off")
    monkeypatch.setattr("app.reading.paddle.MODELS", tmp_path)
    answer = caption(create_app().test_client(), saved(screens.document())).json
    assert answer["caption"]
    assert [note["code"] for note in answer["notes"]] == ["no_reader"]
