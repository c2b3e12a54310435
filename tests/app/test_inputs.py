"""What people really send, through every door."""

import base64
import io
import json
import re
import subprocess

import pytest
from PIL import Image

from app.wording import say
from bench.servers import OPYS
from model.photo_files import MAX_BYTES
from tests.doors import caption, classify, opys
from tests.inputs import CAT, GREYS, ORDINARY, REFUSED, STORED, UNUSUAL, distance, exif
from tests.pictures import saved

GOOD = ORDINARY | GREYS | UNUSUAL
STATUS = {
    "empty_file": 400,
    "not_an_image": 415,
    "damaged_image": 422,
    "too_many_bytes": 413,
    "too_many_pixels": 413,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each file is named as a JPEG, whatever it is."""
    folder = tmp_path_factory.mktemp("inputs")
    for case, build in (GOOD | {case: build for case, (build, _) in REFUSED.items()}).items():
        (folder / f"{case}.jpeg").write_bytes(build())
    return folder


@pytest.fixture(scope="module")
def commands(folder):
    return {
        (command, row.pop("file")): row
        for command in ("describe", "classify")
        for row in map(json.loads, opys(command, folder, "--json").stdout.splitlines())
    }


def form(client, page, data):
    return client.post(page, data={"image": (io.BytesIO(data), "IMG 01.JPG", "text/plain")})


@pytest.mark.parametrize("case", GOOD)
def test_an_ordinary_file_shows_its_cat_through_every_door(client, folder, commands, case):
    path = folder / f"{case}.jpeg"
    data = path.read_bytes()
    described, classified = caption(client, data).json, classify(client, data).json
    assert re.search("cat|kitten", described["caption_en"], re.IGNORECASE)
    assert (classified["label"], classified["certainty"]) == ("cat", "sure")
    assert commands["describe", str(path)] == described
    assert commands["classify", str(path)] == classified
    assert described["spoken"] in form(client, "/", data).text
    assert "Це кіт." in form(client, "/classes", data).text


@pytest.mark.parametrize("orientation", STORED)
def test_a_turned_photo_gives_exactly_the_upright_ones_answers(client, orientation):
    clean = saved(CAT, "PNG")
    turned = saved(CAT.transpose(STORED[orientation]), "PNG", exif=exif(orientation))
    assert caption(client, turned).json == caption(client, clean).json
    assert classify(client, turned).json == classify(client, clean).json
    shown = re.search(r"data:image/jpeg;base64,([^\"]+)", form(client, "/", turned).text)[1]
    assert distance(Image.open(io.BytesIO(base64.b64decode(shown))), CAT) < 3


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_by_its_cause_through_every_door(client, folder, commands, case):
    path, code = folder / f"{case}.jpeg", REFUSED[case][1]
    data = path.read_bytes()
    for answer in (caption(client, data), classify(client, data)):
        assert (answer.status_code, answer.json["code"]) == (STATUS[code], code)
    for page in (form(client, "/", data), form(client, "/classes", data)):
        assert page.status_code == STATUS[code]
        assert say(f"error.{code}") in page.text
    for command in ("describe", "classify"):
        assert commands[command, str(path)]["error"]["code"] == code


def test_input_past_the_limits_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    with (tmp_path / "ten gigabytes.jpg").open("wb") as file:
        file.truncate(200 * MAX_BYTES)
    bombs = {case: build for case, (build, code) in REFUSED.items() if code == "too_many_pixels"}
    for number, build in enumerate(bombs.values()):
        (tmp_path / f"{number}.jpg").write_bytes(build())
    capped = ["prlimit", f"--data={700 * 10**6}", "--cpu=30", "env", "OPYS_CORES=2"]
    command = [*capped, "OPENBLAS_NUM_THREADS=1", OPYS, "classify", "--model=mobilenet-v1"]
    rows = subprocess.run([*command, "--json", tmp_path], capture_output=True).stdout.splitlines()
    codes = [json.loads(row)["error"]["code"] for row in rows]
    assert codes == [*["too_many_pixels"] * len(bombs), "too_many_bytes"]
