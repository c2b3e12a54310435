"""The HTTP API. docs/api.md describes it."""

import base64
import dataclasses
from typing import Annotated, Any, Literal

import flask
from flask import request
from pydantic import Field

from app.description import Description, Note
from app.speech import LONGEST_TEXT, SpeechRequest, VoiceOptions
from app.speech.sound import AudioType, VoiceError
from app.web.problems import Problem, language
from app.web.service import service

blueprint = flask.Blueprint("api", __name__)

AUDIO_TYPES: tuple[AudioType, ...] = ("audio/mpeg", "audio/wav")


class CaptionOptions(VoiceOptions):
    model: Literal["siglip", "inception-lstm"] | None = None
    beam: Annotated[int, Field(ge=1, le=10)] | None = None
    audio: bool = True
    read: bool = False


@blueprint.post("/caption")
def caption() -> flask.Response:
    data, options = upload()
    description = describe(data, options)
    if wanted := _accepted("application/json", *AUDIO_TYPES):
        return _audio(description.spoken, options, wanted)
    audio = None
    if options.audio:
        description, audio = with_audio(description, options)
    fields = description.json(language())
    if audio:
        fields["audio"] = {"type": "audio/mpeg", "base64": audio}
    return flask.jsonify(fields)


@blueprint.post("/speech")
def speech() -> flask.Response:
    if (request.content_length or 0) > 16 * LONGEST_TEXT:  # longer than any escaping of the limit
        raise Problem(
            413, "bad_option", {"option": "text", "cause": f"over {LONGEST_TEXT} characters"}
        )
    body = SpeechRequest.model_validate_json(request.get_data())
    return _audio(body.text, body, _accepted(*AUDIO_TYPES) or "audio/mpeg")


@blueprint.get("/healthz")
def alive() -> dict[str, Any]:
    return {"status": "alive"}


@blueprint.get("/readyz")
def ready() -> dict[str, Any]:
    service().pipeline()
    return {"status": "ready"}


def upload() -> tuple[bytes, CaptionOptions]:
    """The photo, from a form or the raw body, and the options, from the form or the query."""
    options = request.args.to_dict()
    if request.mimetype == "multipart/form-data":
        files = [file.read() for name in ("image", "file") for file in request.files.getlist(name)]
        data = max(files, key=len, default=None)  # a form also sends its empty file inputs
        options |= request.form.to_dict()
    else:
        data = request.get_data() or None
    if data is None:
        raise Problem(400, "no_file")
    return data, CaptionOptions.model_validate(options)


def describe(data: bytes, options: CaptionOptions) -> Description:
    with service().turn():
        return service().pipeline().describe(data, options.model, options.beam, read=options.read)


def with_audio(description: Description, options: VoiceOptions) -> tuple[Description, str | None]:
    """MP3 in base64. Without a voice the description still comes, with a note."""
    try:
        with service().turn():
            made = service().speaker.speak(description.spoken, options.voice, options.rate)
        audio, notes = base64.b64encode(made.audio).decode(), made.notes
    except VoiceError as error:
        audio, notes = None, (Note("no_voice", {"cause": str(error)}),)
    return dataclasses.replace(description, notes=description.notes + notes), audio


def _accepted(*offers: str) -> AudioType | None:
    best = request.accept_mimetypes.best_match(offers)
    return next((kind for kind in AUDIO_TYPES if kind == best), None)


def _audio(text: str, options: VoiceOptions, audio_type: AudioType) -> flask.Response:
    with service().turn():
        made = service().speaker.speak(text, options.voice, options.rate, audio_type)
    headers = [("Opys-Note", note.code) for note in made.notes]
    return flask.Response(made.audio, mimetype=audio_type, headers=headers)
