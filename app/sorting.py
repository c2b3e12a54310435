"""Which class a photo is of. The page, the API and the CLI all go through `Sorter.classify`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from app import wording
from app.loaded import loaded_once
from app.settings import Settings
from model.classifier import Certainty, Classifier
from model.photo import read_photo


@dataclass(frozen=True)
class Verdict:
    label: Annotated[str, Field(description="The top class, even when `certainty` is `none`.")]
    label_uk: str
    certainty: Annotated[Certainty, Field(description="`none`: it is of none of the classes.")]
    confidence: Annotated[float, Field(description="The chance that `label` is right.")]
    scores: Annotated[dict[str, float], Field(description="Each class's share; they sum to 1.")]
    model: str


class Sorter:
    def __init__(self, settings: Settings, threads: int) -> None:
        self._default = settings.classifier
        self.classifier = loaded_once(partial(Classifier, threads=threads))

    def classify(self, data: bytes, model: str | None = None) -> Verdict:
        """Raises PhotoError for a file that cannot be read."""
        photo, model = read_photo(data), model or self._default
        found = self.classifier(model).classify(photo)
        return Verdict(
            label=found.label,
            label_uk=in_ukrainian(found.label),
            certainty=found.certainty,
            confidence=round(found.confidence, 6),
            scores={label: round(score, 6) for label, score in found.scores.items()},
            model=Path(model).name,
        )


def in_ukrainian(label: str) -> str:
    """A user's own class keeps its name."""
    return wording.section("class").get(label, label)


def sentence(label_uk: str, certainty: Certainty) -> str:
    return wording.say(f"verdict.{certainty}", label=label_uk)
