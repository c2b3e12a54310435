"""What Opys has to say about one photo."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from app.wording import Language, say

Certainty = Literal["sure", "unsure", "none"]


@dataclass(frozen=True)
class Note:
    code: str
    fields: Mapping[str, str] = field(default_factory=dict)

    def message(self, language: Language = "uk") -> str:
        return say(f"note.{self.code}", language, **self.fields)


@dataclass(frozen=True)
class Object:
    name: str
    name_en: str
    confidence: float


@dataclass(frozen=True)
class Description:
    caption: str | None
    caption_en: str | None
    certainty: Certainty
    confidence: float | None
    kind: str | None
    objects: tuple[Object, ...] | None
    text: str
    notes: tuple[Note, ...]
    spoken: str
    model: str

    def json(self, language: Language = "uk") -> dict[str, Any]:
        """The API's fields, less those that this model cannot fill."""
        fields = asdict(self)
        fields["notes"] = [{"code": n.code, "message": n.message(language)} for n in self.notes]
        optional = ("confidence", "kind", "objects")
        return {
            key: value for key, value in fields.items() if value is not None or key not in optional
        }
