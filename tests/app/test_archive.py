import csv
import io
import json

import pytest

from bench.print_samples import FONTS, STYLES, render
from tests.doors import opys
from tests.pictures import photo, saved

NAMES = ["=1+1.jpg", "-o x.jpg", 'кіт, "рудий".jpg', "two\r\nlines\udcff.jpg"]
QUICK = ("classify", "--model", "mobilenet-v1")


@pytest.fixture
def album(tmp_path, monkeypatch, cat):
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        (tmp_path / name).write_bytes(cat)
    return tmp_path


def test_csv_keeps_names_and_printed_text_as_text(album):
    sign = render(["=SUM(A1) Total price", "Second line here"], next(iter(STYLES)), FONTS[0])
    (album / "sign.jpg").write_bytes(saved(sign))
    (album / "zero.jpg").touch()
    done = opys("describe", ".", "--csv", "--read")
    rows = {r["file"]: r for r in csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff")))}
    assert done.returncode == 1
    assert {"'=1+1.jpg", "'-o x.jpg", NAMES[2]} < set(rows)
    assert "cat" in rows[NAMES[2]]["caption_en"]
    assert rows["sign.jpg"]["text"].startswith("'=SUM")
    assert rows["zero.jpg"]["error"].startswith("Файл порожній")


@pytest.mark.parametrize("name", [".rows.jsonl", ".rows.csv"])
def test_a_run_cut_off_mid_row_resumes_to_the_same_file(album, name):
    out = album / name
    assert opys(*QUICK, ".", "--out", out).returncode == 0
    whole = out.read_bytes()
    out.write_bytes(whole[: len(whole) * 2 // 3])
    (album / NAMES[1]).write_bytes(saved(photo("coffee")))  # done, so not looked at again
    for _ in range(2):
        assert opys(*QUICK, ".", "--out", out).returncode == 0
        assert out.read_bytes() == whole


def test_photos_of_one_name_in_two_folders_both_get_a_row(tmp_path, monkeypatch, cat):
    for year in ("2025", "2026"):
        (tmp_path / year).mkdir()
        (tmp_path / year / "IMG_0001.jpg").write_bytes(cat)
        monkeypatch.chdir(tmp_path / year)
        opys(*QUICK, ".", "--out", "../all.jsonl")
    assert len((tmp_path / "all.jsonl").read_text("utf-8").splitlines()) == 2


@pytest.mark.parametrize(
    ("name", "held"),
    [
        ("notes.csv", "name,phone\r\nОля,1"),
        ("notes.jsonl", "my only copy"),
        ("mine.json", json.dumps({"file": "a.jpg", "note": "mine"})),
        ("captions.jsonl", json.dumps({"file": "a.jpg", "spoken": "Кіт."}) + "\n"),
    ],
)
def test_another_file_is_left_as_it_is(album, name, held):
    (album / name).write_bytes(held.encode())
    done = opys(*QUICK, ".", "--out", name)
    assert (done.returncode, (album / name).read_bytes()) == (1, held.encode())
    assert "holds something else" in done.stderr
