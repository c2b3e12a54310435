"""Every failure as a status, a stable code, and a sentence that says what to do."""

import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import flask
from pydantic import ValidationError
from werkzeug.exceptions import ClientDisconnected, HTTPException
from werkzeug.http import HTTP_STATUS_CODES

from app.speech.sound import VoiceError
from app.wording import Language, say
from model.hub import ModelError
from model.photo_files import PhotoError

log = logging.getLogger("opys")

PHOTO_STATUS = {
    "empty_file": 400,
    "not_an_image": 415,
    "damaged_image": 422,
    "too_many_bytes": 413,
    "too_many_pixels": 413,
}
HTTP_CODES = {
    401: "no_key",
    404: "not_found",
    405: "method_not_allowed",
    413: "too_many_bytes",
    429: "too_many_requests",
    503: "busy",
}


@dataclass(frozen=True)
class ProblemBody:
    """`code` is stable. `detail` is in Ukrainian, or in English for `Accept-Language: en`."""

    title: str
    status: int
    code: str
    detail: str


@dataclass
class Problem(Exception):
    status: int
    code: str
    fields: Mapping[str, object] = field(default_factory=dict)

    def detail(self, language: Language = "uk") -> str:
        return say(f"error.{self.code}", language, **self.fields)


def language() -> Language:
    return "en" if flask.request.accept_languages.best_match(["uk", "en"]) == "en" else "uk"


def _explain(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case PhotoError():
            return Problem(PHOTO_STATUS[error.code], error.code)
        case ValidationError():
            first = error.errors()[0]
            option = str(first["loc"][0]) if first["loc"] else "body"
            return Problem(400, "bad_option", {"option": option, "cause": first["msg"]})
        case VoiceError():
            return Problem(503, "no_voice", {"cause": error.cause})
        case ModelError():
            log.error("%s", error)
            return Problem(503, "no_model")
        case ClientDisconnected():
            return Problem(400, "incomplete_upload")
        case HTTPException(code=int(status)) if status != 500:
            return Problem(status, HTTP_CODES.get(status, "bad_request"))
    # Only where it happened: an exception's message may quote a caption or printed text.
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Problem(500, "server_error")


def _as_json(problem: Problem) -> flask.Response:
    title, detail = HTTP_STATUS_CODES[problem.status], problem.detail(language())
    response = flask.jsonify(ProblemBody(title, problem.status, problem.code, detail))
    response.content_type = "application/problem+json"
    return response


def respond(
    error: Exception, show: Callable[[Problem], flask.Response | str] = _as_json
) -> flask.Response:
    problem = _explain(error)
    flask.g.problem = problem.code
    response = flask.make_response(show(problem), problem.status)
    if isinstance(error, HTTPException):  # Allow, Retry-After and WWW-Authenticate
        response.headers.extend(h for h in error.get_headers() if h[0] != "Content-Type")
    return response
