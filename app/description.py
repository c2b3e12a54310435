"""What Opys has to say about one photo. The API's schema is made from these types."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, SerializationInfo, TypeAdapter

from app.wording import Language, say
from model.classifier import Certainty
from model.picture_kind import Kind

IF_KNOWN = Field(exclude_if=lambda value: value is None)  # not every model can fill the field


@dataclass(frozen=True)
class Note:
    code: str
    fields: Mapping[str, object] = field(default_factory=dict)

    def message(self, language: Language = "uk") -> str:
        return say(f"note.{self.code}", language, **self.fields)


@dataclass(frozen=True)
class WordedNote:
    code: str
    message: str


def _worded(note: Note, info: SerializationInfo[Language]) -> WordedNote:
    return WordedNote(note.code, note.message(info.context))


@dataclass(frozen=True)
class Object:
    name: str
    name_en: str
    confidence: float


@dataclass(frozen=True)
class Audio:
    type: Literal["audio/mpeg"]
    base64: str


@dataclass(frozen=True, kw_only=True)
class Description:
    caption: Annotated[str | None, Field(description="Null when `certainty` is `none`.")]
    caption_en: str | None
    certainty: Certainty
    confidence: Annotated[float | None, IF_KNOWN] = None
    kind: Annotated[Kind | None, IF_KNOWN] = None
    objects: Annotated[tuple[Object, ...] | None, IF_KNOWN] = None
    text: Annotated[str, Field(description="The printed text that was read.")]
    notes: tuple[Annotated[Note, PlainSerializer(_worded)], ...]
    spoken: Annotated[str, Field(description="All that a listener should hear, hedges included.")]
    model: str
    audio: Annotated[Audio | None, IF_KNOWN] = None

    def json(self, language: Language = "uk") -> dict[str, Any]:
        return dict(_adapter().dump_python(self, mode="json", context=language))


@cache
def _adapter() -> TypeAdapter[Description]:
    return TypeAdapter(Description)
