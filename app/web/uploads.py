"""Receives request bodies: in memory, whole, and within one allowance for all of them."""

import io
import threading
from typing import IO, Any

import flask
from flask import request

from app.web.problems import Problem
from app.web.service import busy
from model.photo_files import MAX_BYTES

ORDINARY = 10 * 2**20  # the most that a phone's photo takes
ALLOWANCE = 2 * MAX_BYTES + 3 * ORDINARY  # for all bodies
# What bodies hold beyond an ordinary photo's size has a bound of its own, so that a few huge,
# slow uploads leave room for the rest.
EXCESS = 2 * (MAX_BYTES - ORDINARY) + 2**20
PIECE = 2**16


class Request(flask.Request):
    max_form_parts = 20

    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        return io.BytesIO()  # Werkzeug would put a large upload in a temporary file


class _Allowance:
    def __init__(self) -> None:
        self._held = self._excess = 0
        self._lock = threading.Lock()

    def resize(self, old: int, new: int) -> None:
        """Of one body."""
        with self._lock:
            held = self._held + new - old
            excess = self._excess + max(new, ORDINARY) - max(old, ORDINARY)
            if held > ALLOWANCE or excess > EXCESS:
                raise busy()
            self._held, self._excess = held, excess


class _Metered:
    """Charges for bytes as they arrive, so a slow client holds no more than it has sent."""

    def __init__(self, stream: IO[bytes], promised: int, allowance: _Allowance) -> None:
        self._stream, self._promised, self._allowance = stream, promised, allowance
        self._received = 0

    def read(self, size: int) -> bytes:
        piece = self._stream.read(min(size, PIECE))
        if not piece and self._received < self._promised:  # gunicorn passes this off as the end
            raise Problem(400, "incomplete_upload")
        self._allowance.resize(self._received, self._received + len(piece))
        self._received += len(piece)
        return piece

    def give_back(self) -> None:
        self._allowance.resize(self._received, 0)


def install(app: flask.Flask) -> None:
    allowance = _Allowance()
    app.request_class = Request
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES + 64 * 1024  # room for the form around the file

    @app.before_request
    def meter() -> None:
        body = _Metered(request.input_stream, request.content_length or 0, allowance)
        request.environ["wsgi.input"] = flask.g.body = body

    @app.teardown_request
    def give_back(_: BaseException | None) -> None:
        if body := flask.g.pop("body", None):
            body.give_back()


def upload() -> tuple[bytes, dict[str, str]]:
    """The photo, from a form or the raw body, and the options, from the form or the query."""
    options = request.args.to_dict()
    if request.mimetype == "multipart/form-data":
        files = [file for name in ("image", "file") for file in request.files.getlist(name)]
        # A form also sends its empty file inputs, with no name.
        sent = [data for file in files if (data := file.read()) or file.filename]
        data = max(sent, key=len, default=None)
        options |= request.form.to_dict()
    else:
        data = request.get_data() or None
    if data is None:
        raise Problem(400, "no_file")
    return data, options
