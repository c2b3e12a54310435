"""A real server when its clients, its parts or its machine let it down."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from bench.servers import OPYS, family, free_port, serving, start_upload
from model.encoders import graph_path, prepare
from model.photo_files import MAX_BYTES
from tests.doors import opys
from tests.pictures import saved
from tests.screens import screenshot


def ask(url, data, path="/caption?audio=false"):
    return requests.post(url + path, data, timeout=120)


def answer_on(connection):
    with connection:
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, json.load(response)


def test_stalled_uploads_starve_nobody_and_can_still_finish(server, cat):
    stalled = [start_upload(server, cat, 100) for _ in range(200)]
    expected = ask(server, cat).json()
    stalled[0].sendall(cat[100:])
    assert answer_on(stalled[0]) == (200, expected)
    stalled[1].shutdown(socket.SHUT_WR)
    assert answer_on(stalled[1])[1]["code"] == "incomplete_upload"
    for connection in stalled:
        connection.close()


def test_uploads_together_hold_a_bounded_amount_of_memory(server, cat):
    body = cat.ljust(MAX_BYTES, b"\0")
    held = [start_upload(server, body, MAX_BYTES - 1) for _ in range(2)]
    assert ask(server, cat.ljust(8 * 10**6, b"\0")).status_code == 200
    refused = ask(server, body)
    assert (refused.status_code, refused.json()["code"]) == (503, "busy")
    for connection in held:
        connection.sendall(b"\0")
        assert answer_on(connection)[0] == 200
    assert ask(server, body).status_code == 200


def test_a_client_still_sending_gets_to_read_its_refusal(server):
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(f"{server}/caption", bytes(MAX_BYTES + 10**7), 60)


def test_a_deadline_a_killed_worker_and_sigterm(cat):
    with serving(OPYS_UPLOAD_SECONDS="3") as (url, process):
        expected = ask(url, cat).json()
        assert answer_on(start_upload(url, cat, 100))[1]["code"] == "incomplete_upload"

        family(process)[1].kill()
        assert ask(url, cat).json() == expected

        in_flight = start_upload(url, cat, 100)
        ask(url, cat)  # connections are accepted in order
        process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        in_flight.sendall(cat[100:])
        assert answer_on(in_flight) == (200, expected)
        assert process.wait(30) == 0


def test_a_hung_voice_and_a_hung_reader_cost_only_their_part(cat, tmp_path):
    for program in ("RHVoice-test", "tesseract"):
        (tmp_path / program).write_text('#!/bin/sh\necho >> "$0.starts"\nexec sleep 600\n')
        (tmp_path / program).chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    with serving(PATH=path, OPYS_CORES="2") as (url, process), ThreadPoolExecutor(3) as pool:
        spoken = [pool.submit(ask, url, cat, "/caption") for _ in range(2)]
        read = pool.submit(ask, url, saved(screenshot()))
        assert ask(url, cat).json()["notes"] == []
        for answer in (future.result().json() for future in spoken):
            assert "cat" in answer["caption_en"]
            assert "RHVoice не відповів вчасно" in answer["notes"][0]["message"]
        assert [note["code"] for note in read.result().json()["notes"]] == ["no_reader"]
        assert len(family(process)) == 2

        for answer in pool.map(ask, [url] * 3, [saved(screenshot())] * 3):
            assert answer.json()["notes"][0]["code"] == "no_reader"
        assert len((tmp_path / "tesseract.starts").read_text()) == 2  # two of them did not queue


def test_a_full_disk_is_named_and_leaves_nothing_half_written(cat_file, tmp_path):
    cache = tmp_path / "cache"
    command = ["prlimit", "--fsize=1000000", OPYS, "describe", "--model=inception-lstm", cat_file]
    settings = os.environ | {"OPYS_CACHE_DIR": str(cache)}
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Make room there" in done.stderr
    assert sum(path.stat().st_size for path in cache.rglob("*.*")) == 0
    done = opys("speak", "Так", "--audio", _full(tmp_path / "a.mp3"))
    assert (done.returncode, done.stderr.count("No space left")) == (1, 1)


def _full(path):
    path.symlink_to("/dev/full")
    return path


def test_a_server_whose_log_is_on_a_full_disk_goes_on(cat, tmp_path):
    with _full(tmp_path / "log").open("w") as log, serving(log) as (url, _):
        assert ask(url, cat).status_code == 200


def test_a_damaged_encoder_is_made_again(cat_file, tmp_path, monkeypatch):
    good = prepare("inception-v3")
    monkeypatch.setenv("OPYS_CACHE_DIR", str(tmp_path))
    (tmp_path / "encoders").mkdir()
    for file in (good, good.with_suffix(".crc32")):
        shutil.copy(file, tmp_path / "encoders")
    with graph_path("inception-v3").open("r+b") as file:
        file.seek(10**7)
        file.write(bytes(4096))  # amid the weights: it would still open
    assert opys("describe", "--model=inception-lstm", cat_file).returncode == 0
    assert graph_path("inception-v3").read_bytes() == good.read_bytes()


def test_without_the_hub_a_model_that_is_not_prepared_fails_alone(cat, tmp_path):
    (tmp_path / "encoders").mkdir()
    for file in (good := prepare("siglip-b16"), good.with_suffix(".crc32")):
        (tmp_path / "encoders" / file.name).symlink_to(file)
    settings = dict.fromkeys(("OPYS_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE"), str(tmp_path))
    settings["HF_ENDPOINT"] = f"http://127.0.0.1:{free_port()}"
    with (tmp_path / "log").open("w") as log, serving(log, **settings) as (url, _):
        assert ask(url, cat, "/classify").json()["code"] == "no_model"
        assert ask(url, cat).status_code == 200
    assert "OPYS_HUB_DIR" in (tmp_path / "log").read_text()
