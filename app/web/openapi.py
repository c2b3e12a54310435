"""The OpenAPI document, made from the views and their types, and a page to try it on."""

import importlib.metadata
import importlib.resources
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import flask
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from app.web.problems import ProblemBody
from app.web.service import service

blueprint = flask.Blueprint(
    "docs",
    __name__,
    static_folder=str(importlib.resources.files("flask_swagger_ui") / "dist"),
    static_url_path="/docs",
)

View = Callable[[], flask.Response]
FILE = {"type": "string", "format": "binary"}


@dataclass(frozen=True)
class Operation:
    """Declares a view: a `photo` with these options or a JSON `body`; an `answer` or `audio`."""

    photo: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    answer: type | None = None
    audio: Sequence[str] = ()

    def __call__(self, view: View) -> View:
        view.operation = self  # type: ignore[attr-defined]
        return view


class _Omittable(GenerateJsonSchema):
    """An option in a query or a form is left out, never null."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return {k: v for k, v in super().default_schema(schema).items() if v is not None}


@blueprint.get("/docs")
def page() -> str:
    return flask.render_template("docs.html")


@blueprint.get("/openapi.json")
def document() -> dict[str, Any]:
    app, schemas, paths = flask.current_app, dict[str, Any](), {}

    def reference(kind: type) -> dict[str, Any]:
        template = "#/components/schemas/{model}"
        mode: Any = "validation" if issubclass(kind, BaseModel) else "serialization"
        schema = TypeAdapter(kind).json_schema(ref_template=template, mode=mode)
        schemas.update({**schema.pop("$defs", {}), kind.__name__: schema})
        return {"schema": {"$ref": template.format(model=kind.__name__)}}

    for rule in app.url_map.iter_rules():
        if declared := getattr(view := app.view_functions[rule.endpoint], "operation", None):
            method = "post" if declared.photo or declared.body else "get"
            named = {"operationId": view.__name__, "summary": view.__doc__}
            paths[rule.rule] = {method: named | _operation(declared, reference)}
    key = {"key": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Opys", "version": importlib.metadata.version("opys")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": key},
    }


def _operation(declared: Operation, reference: Callable[[type], Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    statuses = [503]
    if declared.photo:
        options = declared.photo.model_json_schema(schema_generator=_Omittable)["properties"]
        form = {"type": "object", "properties": {"image": FILE}, "required": ["image"]}
        found["parameters"] = [
            {"name": name, "in": "query", "description": s.pop("description", ""), "schema": s}
            for name, s in options.items()
        ]
        content = {
            "multipart/form-data": {"schema": form},
            "application/octet-stream": {"schema": FILE},
        }
        statuses += [415, 422]
    elif declared.body:
        content = {"application/json": reference(declared.body)}
    if declared.photo or declared.body:
        found["requestBody"] = {"required": True, "content": content}
        found["security"] = [{"key": []}] if service().settings.api_keys else []
        statuses += [400, 401, 413, 429]

    answers = {kind: {"schema": FILE} for kind in declared.audio}
    if declared.answer:
        answers = {"application/json": reference(declared.answer), **answers}
    problem = {"application/problem+json": reference(ProblemBody)}
    found["responses"] = {
        str(status): {
            "description": HTTPStatus(status).phrase,
            "content": answers if status == 200 else problem,
        }
        for status in (200, *sorted(statuses))
    }
    return found
