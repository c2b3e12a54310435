"""The Flask application: the page and the API."""

from pathlib import Path

import flask

from app import memory
from app.settings import Settings
from app.web import access, api, classes_page, openapi, page, problems, uploads, watch
from app.web.service import Service

ROOT = Path(__file__).parents[2]
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob: data:; media-src blob: data:; manifest-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=(), geolocation=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(settings: Settings | None = None) -> flask.Flask:
    memory.share_one_heap()
    app, settings = flask.Flask("opys", root_path=str(ROOT)), settings or Settings()
    app.debug = False  # whatever FLASK_DEBUG says
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions["opys"] = Service(settings)
    watch.install(app)
    access.install(app, settings)
    uploads.install(app)
    for door in (api, page, classes_page, openapi):
        app.register_blueprint(door.blueprint)
    app.register_error_handler(Exception, problems.respond)
    app.after_request(_secure)
    return app


def _secure(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    if flask.request.method == "POST":
        response.cache_control.no_store = True
    return response
