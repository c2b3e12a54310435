import base64
import io
import re

import pytest

from app.speech.sound import decode
from app.web import create_app
from tests.doors import caption
from tests.pictures import photo, saved

UKRAINIAN = re.compile(r"[А-ЯІЇЄҐ][а-яіїєґ’ ,-]+\.")


def test_a_photo_is_described_and_spoken(client, cat):
    answer = caption(client, cat, audio="true").json
    assert "cat" in answer["caption_en"]
    assert UKRAINIAN.fullmatch(answer["caption"])
    assert re.search("кіт|кота", answer["caption"].lower())
    assert (answer["certainty"], answer["kind"], answer["model"]) == ("sure", "photo", "siglip")
    assert answer["spoken"] == answer["caption"]
    assert answer["objects"][0]["name"] == "кіт"
    assert (answer["text"], answer["notes"]) == ("", [])
    sound = decode(base64.b64decode(answer["audio"]["base64"]))
    assert 0.5 < len(sound.samples) / sound.sample_rate < 8


def test_the_thesis_captioner_always_hedges(client):
    answer = caption(client, saved(photo("astronaut")), model="inception-lstm", beam="1").json
    assert re.search("man|woman|person|girl|boy", answer["caption_en"])
    assert answer["certainty"] == "unsure"
    assert answer["spoken"].startswith("Схоже, ")
    assert not {"confidence", "kind", "objects"} & set(answer)


def test_every_way_to_send_a_photo_gives_one_answer(client, cat):
    expected = caption(client, cat).json
    assert "audio" not in expected
    form = {"file": (io.BytesIO(cat), "<script>", "text/plain")}
    assert client.post("/caption?audio=false", data=form).json == expected
    for declared in (None, "image/png", "application/x-www-form-urlencoded"):
        assert client.post("/caption?audio=false", data=cat, content_type=declared).json == expected


def test_audio_alone(client, cat):
    response = caption(client, cat, {"Accept": "audio/mpeg"})
    assert response.mimetype == "audio/mpeg"
    assert len(decode(response.data).samples) > 12000


@pytest.mark.parametrize(
    ("change", "status", "code", "english"),
    [
        (lambda _: b"", 400, "empty_file", "empty"),
        (lambda _: b"%PDF-1.7 and so on", 415, "not_an_image", "JPEG, PNG, HEIC"),
        (lambda cat: cat[: len(cat) // 2], 422, "damaged_image", "damaged"),
        (lambda cat: cat + bytes(51 * 1024 * 1024), 413, "too_many_bytes", "50 MB"),
    ],
)
def test_a_bad_file_is_a_problem_in_either_language(client, cat, change, status, code, english):
    response = caption(client, change(cat))
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")
    assert response.json["code"] == code
    assert re.match("[А-Я]", response.json["detail"])
    assert english in caption(client, change(cat), {"Accept-Language": "en-GB"}).json["detail"]


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("beam", "0"),
        ("beam", "abc"),
        ("beam", "99"),
        ("model", "other"),
        ("model", "model/weights/siglip"),
        ("rate", "nan"),
        ("voice", "-o x"),
    ],
)
def test_a_bad_option_is_named(client, cat, option, value):
    response = caption(client, cat, **{option: value})
    assert response.status_code == 400
    assert f"«{option}»" in response.json["detail"]


def test_other_faults_are_problems_too(client):
    assert client.post("/caption").json["code"] == "no_file"
    assert (
        client.post("/caption", data={"beam": "2"}, content_type="multipart/form-data").json["code"]
        == "no_file"
    )
    assert client.get("/nowhere").json["code"] == "not_found"
    assert "POST" in client.get("/caption").headers["Allow"]


def test_without_a_voice_the_caption_still_comes(client, cat, monkeypatch):
    monkeypatch.setenv("PATH", "")
    answer = caption(client, cat, audio="true").json
    assert answer["caption"]
    assert "audio" not in answer
    assert answer["notes"][0]["code"] == "no_voice"
    assert "RHVoice" in answer["notes"][0]["message"]
    assert client.post("/speech", json={"text": "Так"}).status_code == 503


def test_a_server_without_its_model_is_alive_but_not_ready(monkeypatch):
    monkeypatch.setenv("OPYS_MODEL", "/nowhere")
    broken = create_app().test_client()
    assert (broken.get("/healthz").status_code, broken.get("/readyz").status_code) == (200, 503)


def test_the_form_works_and_keeps_its_errors_on_the_page(client, cat):
    assert "Завантажте фото, щоб отримати опис" in client.get("/").text
    page = client.post("/", data={"image": (io.BytesIO(cat), "a.jpg")}).text
    assert caption(client, cat).json["spoken"] in page
    assert "data:audio/mpeg;base64," in page
    refusal = client.post("/", data={"image": (io.BytesIO(b""), "")})
    assert (refusal.status_code, refusal.mimetype) == (400, "text/html")
    assert "Фото не надіслано" in refusal.text
