"""The classifier's page: a plain form, and the scores as bars."""

from typing import Any

import flask

from app.sorting import in_ukrainian, sentence
from app.web import api
from app.web.page import preview
from app.web.problems import respond
from app.web.service import service
from app.web.uploads import upload
from model.bundle import CLASSIFIERS, open_bundle
from model.classifier import NONE

blueprint = flask.Blueprint("classes", __name__)

PREVIEW_SIDE = 800


@blueprint.get("/classes")
def form() -> str:
    with open_bundle(service().settings.classifier, "classifier") as (_, manifest):
        labels = [in_ukrainian(label) for label in manifest.labels if label != NONE]
    return _render(labels=labels)


@blueprint.post("/classes")
def result() -> str:
    data, given = upload()
    options = api.ClassifyOptions.model_validate({"model": given.get("model") or None})
    verdict = api.verdict(data, options)
    ranked = sorted(verdict.scores.items(), key=lambda pair: -pair[1])
    return _render(
        chosen=options.model,
        answer=sentence(verdict.label_uk, verdict.certainty),
        outside=verdict.certainty == "none",
        percents=[(in_ukrainian(label), round(100 * score)) for label, score in ranked],
        preview=preview(data, PREVIEW_SIDE),
    )


@blueprint.errorhandler(Exception)
def refusal(error: Exception) -> flask.Response:
    return respond(error, lambda problem: _render(error=problem.detail()))


def _render(**state: Any) -> str:
    others = [name for name in CLASSIFIERS if name != service().settings.classifier]
    return flask.render_template("classes.html", models=others, **state)
