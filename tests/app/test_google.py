"""The Google engines, against a local server that answers as their libraries' source expects."""

import base64
import contextlib
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlparse

import numpy as np
import pytest
import trustme
from deep_translator.constants import BASE_URLS

from app.google_translation import translate_online
from app.speech.sound import Sound, decode, encode
from app.web import create_app
from tests.doors import caption

TONE = encode(Sound(np.sin(np.arange(24000, dtype=np.float32) / 9), 24000), 1, "audio/mpeg")
TRANSLATION = "Гарна картина висить на стіні."


class Google(BaseHTTPRequestHandler):
    def do_GET(self):
        query = parse_qs(urlparse(self.path).query)
        self.server.seen.append(query)
        text = self.server.translations.get(query["q"][0], TRANSLATION)
        if self.server.fault == "error page":
            text = "Error 500 (Server Error)!!1500.That’s an error. Please try again later."
        self.answer(f'<html><div class="result-container">{text}</div></html>')

    def do_POST(self):
        self.server.seen.append(
            unquote(self.rfile.read(int(self.headers["Content-Length"])).decode())
        )
        audio = base64.b64encode(b"<html>" if self.server.fault == "error page" else TONE).decode()
        self.answer(f')]}}\'\n\n[["wrb.fr","jQ1olc","[\\"{audio}\\"]",null]]')

    def answer(self, body):
        fault = self.server.fault
        self.send_response(429 if fault == "429" else 200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        with contextlib.suppress(OSError):
            for _ in range(40 if fault == "drip" else 0):
                self.wfile.write(b" ")
                time.sleep(0.1)
            self.wfile.write(b'[["wrb.fr","jQ1olc",null]]' if fault == "empty" else body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def google(monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Google) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.fault, server.translations = [], None, {}
        url = f"https://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        monkeypatch.setitem(BASE_URLS, "GOOGLE_TRANSLATE", url)
        monkeypatch.setattr("app.speech.google.URL", url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def thesis():
    from app.settings import Settings

    chain = Settings(model="inception-lstm", translator="google", voice="gtts", online_seconds=1.5)
    return create_app(chain).test_client()


def test_the_thesis_chain(google, thesis, cat):
    answer = caption(thesis, cat, audio="true").json
    assert (answer["caption"], answer["model"], answer["notes"]) == (
        TRANSLATION,
        "inception-lstm",
        [],
    )
    assert google.seen[0] == {"sl": ["en"], "tl": ["uk"], "q": [answer["caption_en"]]}
    assert '\\"uk\\"' in google.seen[1]
    assert len(decode(base64.b64decode(answer["audio"]["base64"])).samples) == pytest.approx(
        24000, rel=0.1
    )
    assert "надсилається до Google" in thesis.get("/").text


@pytest.mark.parametrize("fault", ["429", "empty", "error page", "drip", "untrusted certificate"])
def test_a_failure_falls_back_offline_with_notes(google, thesis, cat, fault, tmp_path):
    google.fault = fault
    if fault == "untrusted certificate":
        trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    answer = caption(thesis, cat, audio="true").json
    assert [note["code"] for note in answer["notes"]] == ["offline_translation", "other_voice"]
    assert answer["caption"] not in (None, TRANSLATION)
    assert answer["audio"]["base64"]
    assert bool(google.seen) != (fault == "untrusted certificate")


def test_threads_get_their_own_translations(google):
    google.translations = {"A dog.": "Собака.", "A cat.": "Кіт.", "A horse.": "Кінь."}
    asked = list(google.translations) * 8
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda text: translate_online(text, 20), asked))
    assert found == [google.translations[text] for text in asked]


def test_by_default_nothing_goes_to_google(google, client, cat):
    assert caption(client, cat, audio="true").json["audio"]
    assert (
        caption(client, cat, audio="true", voice="gtts").json["notes"][0]["code"] == "other_voice"
    )
    assert google.seen == []
    assert "Google" not in client.get("/").text.partition("<body>")[2]
