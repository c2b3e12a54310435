"""Pictures that tempt a captioner to invent."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from app.phrasing import hedged
from app.wording import say
from tests import screens
from tests.doors import caption, classify, opys
from tests.pictures import SHARED, needs_shared, photo, saved


def grainy(pixels, grain=2):
    noise = np.random.default_rng(0).normal(0, grain, (480, 640, 3))
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def finger():
    y, x = np.mgrid[:480, :640]
    glow = np.exp(-((x - 420) ** 2 + (y - 150) ** 2) / 150_000)[..., None]
    return grainy(np.array([70, 8, 5]) + glow * np.array([170, 60, 30]))


EMPTY = {
    "black": (lambda: grainy(4), "dark"),
    "white": (lambda: grainy(253), "bright"),
    "one colour": (lambda: grainy(np.array([40, 120, 180])), "blank"),
    "one pixel": (lambda: Image.new("RGB", (1, 1), "green"), "blank"),
    "noise": (lambda: grainy(128, 70), "noise"),
    "a finger": (finger, "covered"),
}


@pytest.mark.parametrize("model", ["siglip", "inception-lstm"])
@pytest.mark.parametrize("case", EMPTY)
def test_an_empty_frame_gets_advice_and_no_caption(client, model, case):
    build, code = EMPTY[case]
    answer = caption(client, saved(build()), model=model).json
    assert (answer["certainty"], answer["caption"], answer["caption_en"]) == ("none", None, None)
    assert answer["notes"][0]["code"] == code
    assert answer["spoken"] == answer["notes"][0]["message"]


def test_empty_frames_are_declined_through_the_other_doors(client, tmp_path):
    for case, (build, code) in EMPTY.items():
        (tmp_path / f"{case}.jpg").write_bytes(data := saved(build()))
        assert classify(client, data).json["certainty"] == "none"
        for page, said in (("/", f"note.{code}"), ("/classes", "verdict.none")):
            assert say(said) in client.post(page, data=data).text
    for command in ("describe", "classify"):
        rows = opys(command, tmp_path, "--json").stdout.splitlines()
        assert [json.loads(row)["certainty"] for row in rows] == ["none"] * len(EMPTY)


@pytest.mark.parametrize("name", ["chelsea", "astronaut", "motorcycle"])
@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda image: image.point(lambda tone: tone * 0.12), "dark"),
        (lambda image: image.filter(ImageFilter.GaussianBlur(image.width / 45)), "blurry"),
    ],
)
def test_a_poor_frame_gets_advice_and_at_most_a_hedge(client, name, spoil, code):
    answer = caption(client, saved(spoil(photo(name)))).json
    assert answer["certainty"] != "sure"
    assert answer["notes"][0]["code"] == code
    assert answer["notes"][0]["message"] in answer["spoken"]


@pytest.mark.parametrize(
    ("kind", "said", "text"),
    [
        ("screenshot", "Знімок екрана", "Сповіщення"),
        (
            "document",
            ("Документ", "Друкований лист", "Лист"),
            "не буде холодної води через ремонт мережі",
        ),
        ("chart", "Графік", "Sales by year"),
        ("drawing", "Малюнок", ""),
    ],
)
def test_what_is_not_a_photo_is_named_as_such(client, kind, said, text):
    answer = caption(client, saved(getattr(screens, kind)(), "PNG")).json
    assert answer["kind"] == kind
    assert answer["caption"].startswith(said)
    assert text in answer["text"]


@pytest.mark.parametrize(("fill", "said"), [("#c21f2b", "Червона "), ("#1f3fb0", "Синя ")])
def test_clothes_come_with_their_colour(fill, said):
    from app.phrasing import name
    from model.encoders import Encoder
    from model.naming import Namer, unit
    from model.sight import Sight

    picture = grainy(np.array([190, 170, 140]), 6)
    outline = [(250, 60), (130, 130), (170, 210), (225, 185), (225, 430), (415, 430)]
    ImageDraw.Draw(picture).polygon(
        [*outline, *((640 - x, y) for x, y in outline[3::-1]), (320, 95)], fill
    )
    namer = Namer()
    colour = namer.name(unit(Encoder("siglip-b16", 1)(picture)[0])).best("colour")[0][1]
    shirt = namer.things[namer.rows["a t-shirt"]]
    assert name(Sight(thing=shirt, colour=colour, kind="photo"))[0] == f"{said}футболка."


@pytest.mark.parametrize(
    ("sentence", "hedge"),
    [
        ("Собака біжить по траві.", "Схоже, собака біжить по траві."),
        ("Двоє дітей граються.", "Схоже, двоє дітей граються."),
        ("Пляшка шампуню.", "Схоже, це пляшка шампуню."),
        ("Піца на столі.", "Схоже, це піца на столі."),
    ],
)
def test_the_hedge_fits_the_sentence(sentence, hedge):
    assert hedged(sentence) == hedge


@needs_shared
def test_real_photos_by_blind_people(client):
    folder = SHARED / "vizwiz-sample"
    rows = [json.loads(line) for line in (folder / "labels.jsonl").read_text().splitlines()]
    answers = {
        row["file"]: caption(client, (folder / row["file"]).read_bytes()).json for row in rows
    }
    unusable = [answers[row["file"]] for row in rows if row["unrecognizable_votes"] >= 3]
    assert {answer["certainty"] for answer in unusable} == {"none"}
    for number, word in [(1, "bottle"), (22, "bottle"), (5, "screen"), (24, "screen")]:
        assert word in answers[f"VizWiz_val_{number:08}.jpg"]["caption_en"]
    assert "PORK LOIN" in answers["VizWiz_val_00000037.jpg"]["text"]
