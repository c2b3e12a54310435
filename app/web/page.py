"""The page. Posting its form, or sharing a photo to it, works without JavaScript."""

import base64
import io
from typing import Any

import flask
from flask import request

from app import wording
from app.web import api
from app.web.problems import Problem, explain
from app.web.service import service
from model.photo import read_photo

blueprint = flask.Blueprint("page", __name__)

RATES = (0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3)
PREVIEW_SIDE = 2000  # the page sends this copy back to have its text read


@blueprint.get("/")
def form() -> str:
    return _render()


@blueprint.post("/")
def result() -> str:
    if not any(file.filename for _, file in request.files.items(multi=True)):
        raise Problem(400, "no_file")
    data, options = api.upload()
    description, audio = api.with_audio(api.describe(data, options), options)
    with service().turn():
        preview = _preview(data)
    return _render(description=description.json(), audio=audio, preview=preview)


@blueprint.errorhandler(Exception)
def refusal(error: Exception) -> tuple[str, int]:
    problem = explain(error)
    return _render(error=problem.detail()), problem.status


@blueprint.get("/manifest.webmanifest")
def manifest() -> flask.Response:
    response = flask.jsonify(
        name=wording.say("page.title"),
        short_name=wording.say("page.name"),
        lang="uk",
        start_url=flask.url_for("page.form"),
        display="standalone",
        background_color="#fbfaf6",
        theme_color="#0b3a75",
        icons=[
            {
                "src": flask.url_for("static", filename=f"icon-{side}.png"),
                "sizes": f"{side}x{side}",
                "type": "image/png",
                "purpose": "any maskable",
            }
            for side in (192, 512)
        ],
        share_target={
            "action": flask.url_for("page.result"),
            "method": "POST",
            "enctype": "multipart/form-data",
            "params": {"files": [{"name": "image", "accept": ["image/*"]}]},
        },
    )
    response.content_type = "application/manifest+json"
    return response


def _render(**state: Any) -> str:
    names = wording.section("voice")
    return flask.render_template(
        "index.html",
        words=wording.section("page"),
        voices={name: names[name] for name in service().speaker.offered()},
        rates=RATES,
        online=service().settings.sends_text_out,
        **state,
    )


def _preview(data: bytes) -> str:
    photo, file = read_photo(data, PREVIEW_SIDE // 2), io.BytesIO()
    photo.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    photo.save(file, "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()
