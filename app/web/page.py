"""The page. Posting its form, or sharing a photo to it, works without JavaScript."""

import base64
import io
from typing import Any

import flask

from app import wording
from app.web import api
from app.web.problems import respond
from app.web.service import service
from app.web.uploads import upload
from model.photo import read_photo

blueprint = flask.Blueprint("page", __name__)

RATES = (0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3)
PREVIEW_SIDE = 2000  # the page sends this copy back to have its text read


@blueprint.get("/")
def form() -> str:
    return _render()


@blueprint.post("/")
def result() -> str:
    data, given = upload()
    options = api.CaptionOptions.model_validate(given)
    description = api.with_audio(api.describe(data, options), options).json()
    audio = description.pop("audio", None)
    return _render(description=description, audio=audio, preview=preview(data, PREVIEW_SIDE))


@blueprint.errorhandler(Exception)
def refusal(error: Exception) -> flask.Response:
    return respond(error, lambda problem: _render(error=problem.detail()))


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


@blueprint.app_context_processor
def _on_every_page() -> dict[str, Any]:
    return {"words": wording.section("page"), "online": service().settings.sends_text_out}


def _render(**state: Any) -> str:
    names = wording.section("voice")
    voices = {name: names[name] for name in service().speaker.offered()}
    return flask.render_template("index.html", voices=voices, rates=RATES, **state)


def preview(data: bytes, side: int) -> str:
    """The photo as a JPEG in base64, which any browser can show."""

    def shrink() -> str:
        photo, file = read_photo(data, side // 2), io.BytesIO()
        photo.thumbnail((side, side))
        photo.save(file, "JPEG", quality=85)
        return base64.b64encode(file.getvalue()).decode()

    return service().photos.run(shrink)
