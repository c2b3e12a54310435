"""The Flask application: the page and the API."""

import io
from pathlib import Path
from typing import IO, Any

import flask

from app.settings import Settings
from app.web import api, page, problems
from app.web.service import Service
from model.photo import MAX_BYTES

ROOT = Path(__file__).parents[2]
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob: data:; media-src blob: data:; manifest-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Permissions-Policy": "camera=(self), microphone=(), geolocation=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Request(flask.Request):
    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        return io.BytesIO()  # Werkzeug would put a large upload in a temporary file


def create_app(settings: Settings | None = None) -> flask.Flask:
    app = flask.Flask("opys", root_path=str(ROOT))
    app.request_class = Request
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES + 64 * 1024  # room for the form around the file
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions["opys"] = Service(settings or Settings())
    app.register_blueprint(api.blueprint)
    app.register_blueprint(page.blueprint)
    app.register_error_handler(Exception, problems.respond)
    app.after_request(_secure)
    return app


def _secure(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    if flask.request.method == "POST":
        response.cache_control.no_store = True
    return response
