import json
import subprocess
import sys
import wave

import pytest

from app.speech.sound import decode
from tests.doors import caption, opys
from tests.pictures import SHARED, needs_shared, photo, saved


def test_describe_gives_the_apis_answer_and_its_audio(client, cat, cat_file, tmp_path):
    done = opys("describe", cat_file, "--json", "--audio", tmp_path / "a.mp3")
    assert json.loads(done.stdout) == {"file": str(cat_file), **caption(client, cat).json}
    assert len(decode((tmp_path / "a.mp3").read_bytes()).samples) > 12000


def test_a_bad_file_does_not_stop_a_folder(cat_file, tmp_path):
    (tmp_path / "broken.jpg").write_text("not a photo")
    (tmp_path / "notes.txt").write_text("not meant as one")
    (tmp_path / "deeper").mkdir()
    (tmp_path / "deeper" / "no ending").write_bytes(saved(photo("coffee"), "PNG"))
    done = opys("describe", tmp_path, tmp_path / "gone.jpg", "--json")
    rows = {
        row["file"].rpartition("/")[2]: row for row in map(json.loads, done.stdout.splitlines())
    }
    assert done.returncode == 1
    assert list(rows) == ["broken.jpg", cat_file.name, "no ending", "gone.jpg"]
    assert rows["broken.jpg"]["error"]["code"] == "not_an_image"
    assert rows["gone.jpg"]["error"]["code"] == "unreadable_file"
    assert "coffee" in rows["no ending"]["caption_en"]


def test_a_picture_in_a_format_that_we_lack_is_not_passed_over(cat_file, tmp_path):
    (tmp_path / "logo.svg").write_text("<svg/>")
    done = opys("describe", tmp_path)
    assert done.returncode == 1
    assert "logo.svg" in done.stderr


def test_a_file_name_cannot_write_to_the_terminal(cat, tmp_path):
    (tmp_path / "a\x1b[2J\nb\udcff.jpg").write_bytes(cat)
    (line,) = opys("describe", tmp_path).stdout.splitlines()
    assert r"a\x1b[2J\nb" in line


def test_translate_answers_each_line_with_one():
    lines = {
        "\ufeffA black dog is running through the grass.\r": "Чорний собака біжить по траві.",
        "": "",
        "A giraffe standing next to a tree": "Жирафа стоїть біля дерева.",
        "a pizza sitting on top of a wooden table": "Піца на дерев’яному столі.",
        "A SURFER RIDING A WAVE!": "Серфер ловить хвилю.",
    }
    done = opys("translate", stdin="\n".join(lines))
    assert (done.stdout.splitlines(), done.stderr) == (list(lines.values()), "")


def test_translate_names_what_it_cannot_do():
    done = opys(
        "translate", stdin="The quarterly dividend was deferred.\n" + "dog " * 500 + "\nA cat."
    )
    assert done.stdout.splitlines()[1:] == ["", "Кіт."]
    assert "Line 1: unknown words: quarterly, dividend, deferred" in done.stderr
    assert "Line 2: over 60 words" in done.stderr


def test_translate_doubts_a_tangle_of_words_that_it_knows():
    assert "may be wrong" in opys("translate", stdin="A toilet that has been painted on it.").stderr


def test_speak_writes_the_format_that_the_name_asks_for(tmp_path):
    assert opys("speak", "Добрий день", "--audio", tmp_path / "a.WAV").returncode == 0
    with wave.open(str(tmp_path / "a.WAV")) as file:
        assert 0.5 < file.getnframes() / file.getframerate() < 3
    assert ".mp3 or .wav" in opys("speak", "Так", "--audio", tmp_path / "a.ogg").stderr


def test_doctor_finds_what_is_missing():
    assert opys("doctor").returncode == 0
    done = opys("doctor", PATH="")
    assert done.returncode == 1
    assert "MISSING   voice RHVoice" in done.stdout
    assert "tesseract-ocr-ukr" in done.stdout


def test_a_bad_setting_is_named():
    done = opys("doctor", OPYS_VOICE="nobody")
    assert done.returncode == 1
    assert "OPYS_VOICE" in done.stderr


def test_serving_imports_no_training_framework(cat_file):
    script = (
        "import sys, wsgi\n"
        "answer = wsgi.app.test_client().post('/caption?read=true', data=open(sys.argv[1], 'rb'))\n"
        "print(answer.status_code, {'tensorflow', 'keras', 'torch', 'training'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, cat_file], text=True)
        == "200 set()\n"
    )


@needs_shared
@pytest.mark.parametrize(
    ("model", "data", "floors"),
    [
        ("inception-lstm", "flickr8k", {"BLEU-4": 19, "CIDEr": 49.5}),
        ("siglip", "flickr8k", {"BLEU-4": 31, "CIDEr": 85}),
        ("translator", "ukrainian", {"chrF": 62}),
    ],
)
def test_shipped_bundles_keep_their_scores(model, data, floors, tmp_path):
    """The floors leave room for another CPU's rounding, which changes a few captions."""
    scores = json.loads(opys("evaluate", model, "--data", SHARED / data, "--out", tmp_path).stdout)
    assert {name: scores[name] for name, floor in floors.items() if scores[name] < floor} == {}
