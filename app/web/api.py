"""The HTTP API. Its OpenAPI document is made from the views' declarations and docstrings."""

import base64
import dataclasses
from typing import Annotated, Literal

import flask
from flask import request
from pydantic import BaseModel, Field, field_validator
from werkzeug.exceptions import ServiceUnavailable

from app.description import Audio, Description, Note
from app.settings import WIDEST_BEAM
from app.sorting import Verdict
from app.speech import LONGEST_TEXT, Speech, SpeechRequest, VoiceOptions
from app.speech.sound import AudioType, VoiceError
from app.web.openapi import Operation
from app.web.problems import Problem, language
from app.web.service import service
from app.web.uploads import upload
from app.wording import Phrase
from model.bundle import UNSHIPPED, CaptionerName, ClassifierName

blueprint = flask.Blueprint("api", __name__)

AUDIO_TYPES: tuple[AudioType, ...] = ("audio/mpeg", "audio/wav")
LONGEST_BODY = 16 * LONGEST_TEXT  # of a request for speech: more than any escaping needs


class CaptionOptions(VoiceOptions):
    model: CaptionerName | None = None
    beam: Annotated[int, Field(ge=1, le=WIDEST_BEAM)] | None = Field(
        None, description="1 is greedy search."
    )
    audio: bool = True
    read: bool = Field(False, description="Look hard for printed text, and say all of it.")


class ClassifyOptions(BaseModel):
    model: ClassifierName | None = None

    @field_validator("model", mode="before")
    @classmethod
    def _shipped(cls, name: str) -> str | None:
        if name == UNSHIPPED:
            raise Problem(400, "not_shipped")
        return name


@dataclasses.dataclass(frozen=True)
class Health:
    status: Literal["alive", "ready"]


@blueprint.post("/caption")
@Operation(photo=CaptionOptions, answer=Description, audio=AUDIO_TYPES)
def caption() -> flask.Response:
    """Describe a photo in Ukrainian. With an audio type in `Accept`, answer with speech alone."""
    data, given = upload()
    options = CaptionOptions.model_validate(given)
    description = describe(data, options)
    if wanted := _accepted("application/json", *AUDIO_TYPES):
        return _audio(description.spoken, options, wanted)
    if options.audio:
        description = with_audio(description, options)
    return flask.jsonify(description.json(language()))


@blueprint.post("/classify")
@Operation(photo=ClassifyOptions, answer=Verdict)
def classify() -> flask.Response:
    """Say which of CIFAR-10's classes a photo shows, if any."""
    data, given = upload()
    return flask.jsonify(verdict(data, ClassifyOptions.model_validate(given)))


@blueprint.post("/speech")
@Operation(body=SpeechRequest, audio=AUDIO_TYPES)
def speech() -> flask.Response:
    """Speak Ukrainian text."""
    if (request.content_length or 0) > LONGEST_BODY or len(request.get_data()) > LONGEST_BODY:
        fields = {"option": "text", "cause": f"over {LONGEST_TEXT} characters"}
        raise Problem(413, "bad_option", fields)
    body = SpeechRequest.model_validate_json(request.get_data())
    return _audio(body.text, body, _accepted(*AUDIO_TYPES) or "audio/mpeg")


@blueprint.get("/healthz")
@Operation(answer=Health)
def alive() -> flask.Response:
    """Say that the process answers."""
    return flask.jsonify(Health("alive"))


@blueprint.get("/readyz")
@Operation(answer=Health)
def ready() -> flask.Response:
    """Say that the default captioner and the translator are loaded."""
    service().pipeline()
    return flask.jsonify(Health("ready"))


def describe(data: bytes, options: CaptionOptions) -> Description:
    pipeline, model, beam = service().pipeline(), options.model, options.beam
    return service().photos.run(lambda: pipeline.describe(data, model, beam, read=options.read))


def verdict(data: bytes, options: ClassifyOptions) -> Verdict:
    return service().photos.run(lambda: service().sorter.classify(data, options.model))


def with_audio(description: Description, options: VoiceOptions) -> Description:
    """Without a voice the description still comes, with a note."""
    try:
        made = _speak(description.spoken, options, "audio/mpeg")
        audio, notes = Audio("audio/mpeg", base64.b64encode(made.audio).decode()), made.notes
    except (VoiceError, ServiceUnavailable) as error:
        cause = error.cause if isinstance(error, VoiceError) else Phrase("voice_fault.busy")
        audio, notes = None, (Note("no_voice", {"cause": cause}),)
    return dataclasses.replace(description, audio=audio, notes=description.notes + notes)


def _accepted(*offers: str) -> AudioType | None:
    best = request.accept_mimetypes.best_match(offers)
    return next((kind for kind in AUDIO_TYPES if kind == best), None)


def _speak(text: str, options: VoiceOptions, audio_type: AudioType) -> Speech:
    speak = service().speaker.speak
    return service().voices.run(lambda: speak(text, options.voice, options.rate, audio_type))


def _audio(text: str, options: VoiceOptions, audio_type: AudioType) -> flask.Response:
    made = _speak(text, options, audio_type)
    headers = [("Opys-Note", note.code) for note in made.notes]
    return flask.Response(made.audio, mimetype=audio_type, headers=headers)
