import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.speech import rhvoice
from app.speech.pronunciation import pronounceable
from app.speech.sound import VoiceError, decode
from app.web import create_app

TEXT = "Чорний собака біжить по траві біля дерев’яного паркану."


def heard(client, text=TEXT, **options):
    response = client.post("/speech", json={"text": text, **options})
    assert (response.status_code, response.mimetype) == (200, "audio/mpeg")
    assert "Opys-Note" not in response.headers
    return decode(response.data).samples


def loudness(samples):
    return 10 * np.log10(np.mean(samples[np.abs(samples) > 0.01] ** 2))


def test_the_four_voices_differ_and_are_equally_loud(client):
    sounds = [
        heard(client, voice=voice) for voice in ("volodymyr", "anatol", "marianna", "natalia")
    ]
    assert len({samples.tobytes() for samples in sounds}) == 4
    assert np.ptp([loudness(samples) for samples in sounds]) < 2.5


@pytest.mark.parametrize("rate", [0.5, 1.5, 2, 3])
def test_rate(client, rate):
    assert len(heard(client)) / len(heard(client, rate=rate)) == pytest.approx(rate, rel=0.1)


def test_a_word_with_an_accent_is_not_passed_over(client):
    assert len(heard(client, "Café")) == len(heard(client, "Cafe"))


def test_wav_on_request(client):
    response = client.post("/speech", json={"text": TEXT}, headers={"Accept": "audio/wav"})
    assert response.data[:4] == b"RIFF"
    assert int.from_bytes(response.data[4:8], "little") == len(response.data) - 8


def test_markup_and_options_are_spoken_as_text(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(heard(client, "<speak>Так</speak>")) > 1.5 * len(heard(client, "Так"))
    assert len(heard(client, "-o x")) > 0
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("body", "option"),
    [
        ({}, "text"),
        ({"text": " .. "}, "text"),
        ({"text": "日本語"}, "text"),
        ({"text": "а" * 5001}, "text"),
        ({"text": "a" * 10**6}, "text"),
        ({"text": "так", "rate": 4}, "rate"),
        ({"text": "так", "voice": "x"}, "voice"),
    ],
)
def test_a_bad_request_names_the_option(client, body, option):
    response = client.post("/speech", json=body)
    assert response.status_code in (400, 413)
    assert f"«{option}»" in response.json["detail"]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("21,50 грн", "двадцять одна гривня п’ятдесят копійок"),
        ("₴1 202", "одна тисяча двісті дві гривні"),
        ("112.00 ГРН", "сто дванадцять гривень"),
        ("Омега-3 500 мг", "Омега- три п’ятсот міліграмів"),
        ("B6 100 мг", "B шість сто міліграмів"),
        ("№ 10 500 мг", "номер десять п’ятсот міліграмів"),
        ("900-1 500 грн", "дев’ятсот -одна тисяча п’ятсот гривень"),
        ("$3", "три долари"),
        ("молоко 2,5% 900г", "молоко два кома п’ять відсотка дев’ятсот грамів"),
        ("до 03.05.2027", "до третього травня дві тисячі двадцять сьомого року"),
        ("Дата 21.01.2020", "Дата двадцять перше січня дві тисячі двадцятого року"),
        ("Вжити до:\n03.05.27", "Вжити до третього травня двадцять сьомого року"),
        ("до 1.02.00", "до один кома нуль два кома нуль нуль"),
        ("Версія 1.02.27", "Версія один кома нуль два кома двадцять сім"),
        ("Сума 1 250,50", "Сума одна тисяча двісті п’ятдесят кома п’ятдесят"),
        ("від -5°C", "від мінус п’ять градусів"),
        ("код 007", "код нуль нуль сім"),
        ("мʼяч і п'ять", "м’яч і п’ять"),
        ("5 гарних днів", "п’ять гарних днів"),
        ("Model 25", "Model 25"),
    ],
)
def test_pronunciation(written, said):
    assert pronounceable(written) == said


@given(st.text("0123456789 .,-$₴%грнлк\n", max_size=30))
def test_no_digit_is_left_among_ukrainian_words(text):
    assert not re.search(r"\d", pronounceable(text))


def test_a_voice_that_is_not_installed_does_not_read_just_the_latin_words():
    with pytest.raises(VoiceError):
        rhvoice.speak("nobody", "Чай Green Hill", 1)


def test_why_there_is_no_voice_is_said_in_the_listeners_language(client, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for language, cause in (("uk", "RHVoice не встановлено."), ("en", "RHVoice is not installed.")):
        answer = client.post("/speech", json={"text": TEXT}, headers={"Accept-Language": language})
        assert answer.json["detail"].endswith(cause)


def test_piper_speaks_with_a_voice_from_the_hub(monkeypatch):
    monkeypatch.setenv("OPYS_VOICE", "piper")
    monkeypatch.setenv("OPYS_PIPER_VOICE", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
    client, text = create_app().test_client(), "A black dog runs through the grass by the fence."
    assert len(heard(client, text)) / len(heard(client, text, rate=2)) == pytest.approx(2, rel=0.25)
