"""The API against its own documents: OpenAPI, and the examples in docs/api.md."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis

from app.speech.sound import decode
from bench.servers import serving
from tests.doors import caption, classify
from tests.pictures import photo, saved

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
EXAMPLES = re.findall(r"```(sh|python)\n(.*?)```", MANUAL, re.DOTALL)


def test_schemathesis_finds_no_fault(tmp_path):
    checks = "not_a_server_error status_code_conformance content_type_conformance"
    with serving(OPYS_HUB_DIR=str(tmp_path)) as (url, _):  # so that no voice is downloaded
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"),
            *("--checks", ",".join([*checks.split(), "response_schema_conformance"])),
            *("--max-examples", "30", "--seed", "0", "--request-timeout", "120"),
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Tested: 5" in done.stdout


def test_real_answers_fit_the_document(client, cat):
    """Schemathesis cannot make up a photo, so it never sees these."""
    document = schemathesis.openapi.from_dict(client.get("/openapi.json").json)
    for answer in (
        caption(client, cat, audio="true"),
        caption(client, cat, model="inception-lstm"),
        caption(client, saved(photo().point(lambda _: 0))),
    ):
        document["/caption"]["POST"].validate_response(answer)
    document["/classify"]["POST"].validate_response(classify(client, cat))
    assert not document["/caption"]["POST"].is_valid_response(classify(client, cat))


@pytest.mark.parametrize(("language", "code"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_run(server, cat, tmp_path, language, code):
    (tmp_path / "photo.jpg").write_bytes(cat)
    runner = ["sh", "-e", "-c"] if language == "sh" else [sys.executable, "-c"]
    code = code.replace("http://127.0.0.1:8000", server)
    printed = subprocess.check_output([*runner, code], cwd=tmp_path, text=True)
    if "photo.jpg" in code:
        assert re.search("кіт|кота", printed, re.IGNORECASE)
    if language == "sh" and printed:
        assert "certainty" in json.loads(printed)
    for name in re.findall(r"\w+\.mp3", code):
        assert len(decode((tmp_path / name).read_bytes()).samples) > 6000
