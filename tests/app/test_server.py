import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import requests

from bench.servers import free_port, running, serving
from model.hub import cache_folder
from tests.doors import opys
from tests.pictures import photo, saved


def ask(url, data):
    return requests.post(f"{url}/caption?audio=false", data, timeout=120)


def test_clients_at_once_get_their_own_answers(server):
    files = [saved(photo(name)) for name in ("chelsea", "coffee", "astronaut", "motorcycle")]
    alone = [ask(server, file).json() for file in files]
    assert len({answer["caption"] for answer in alone}) == 4
    with ThreadPoolExecutor(8) as pool:
        assert [r.json() for r in pool.map(lambda file: ask(server, file), files * 6)] == alone * 6


def test_past_its_queue_the_server_says_busy(server, cat):
    with ThreadPoolExecutor(60) as pool:
        responses = list(pool.map(lambda _: ask(server, cat), range(120)))
    assert {response.status_code for response in responses} == {200, 503}
    assert all(r.headers["Retry-After"] for r in responses if r.status_code == 503)


def test_a_request_is_logged_and_timed_but_nothing_of_it_is_kept(tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    # A telemetry client would keep its identifier and its queue under one of these.
    folders = dict.fromkeys(("TMPDIR", "HOME", "XDG_CACHE_HOME"), str(scratch))
    settings = {**folders, "OPYS_CACHE_DIR": str(cache_folder()), "ORT_DISABLE_TELEMETRY": ""}
    with (tmp_path / "log").open("w") as log, serving(log, **settings) as (url, _):
        upload = {"image": ("secret-name.bmp", saved(photo().resize((1500, 1000)), "BMP"))}
        response = requests.post(f"{url}/caption?read=true&secret-name", files=upload, timeout=120)
        requests.post(f"{url}/secret-name", headers={"X-Request-ID": "secret-name"}, timeout=120)
        requests.post(f"{url}/speech", json={"text": "secret-name", "rate": 9}, timeout=120)
        with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as raw:
            raw.sendall(b"secret-name is no request\r\n\r\n")
            assert b" 400 " in raw.recv(99)
        metrics = requests.get(f"{url}/metrics", timeout=120).text
    answer = response.json()
    logged = (tmp_path / "log").read_text()
    lines = {line.get("request_id"): line for line in map(json.loads, logged.splitlines())}
    line = lines[response.headers["X-Request-ID"]]
    assert (line["route"], line["status"]) == ("/caption", 200)
    for stage in "queue decoding encoder search translation reading speech".split():
        assert stage in line["stages_ms"]
        assert f'opys_stage_seconds_count{{stage="{stage}"}} 1.0' in metrics
    assert "secret-name" not in metrics
    assert "SIGSEGV" not in logged
    assert not any(
        text in logged for text in ("secret-name", answer["caption"], answer["caption_en"])
    )
    assert [path for path in scratch.rglob("*") if path.is_file()] == []


def test_gunicorn_with_preload_answers(cat):
    port = free_port()
    command = [sys.executable, "-m", "gunicorn", "--preload", "-b", f"127.0.0.1:{port}", "wsgi:app"]
    with running(command, port) as (url, _):
        assert "cat" in ask(url, cat).json()["caption_en"]


def test_a_server_without_its_model_does_not_start():
    done = opys("serve", "--port", free_port(), OPYS_MODEL="/nowhere")
    assert done.returncode == 1
    assert "/nowhere" in done.stderr
