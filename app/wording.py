"""Every sentence that a user sees or hears. They stand in wording.toml, in both languages."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["uk", "en"]


@cache
def _sentences() -> dict[str, dict[str, dict[Language, str]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@dataclass(frozen=True)
class Phrase:
    """A field of a sentence, to be worded in that sentence's language."""

    key: str
    fields: Mapping[str, object] = field(default_factory=dict)


def say(key: str, language: Language = "uk", **fields: object) -> str:
    """The sentence under a key such as "note.dark"."""
    section, name = key.split(".")
    phrases = {
        slot: say(value.key, language, **value.fields)
        for slot, value in fields.items()
        if isinstance(value, Phrase)
    }
    return _sentences()[section][name][language].format(**fields | phrases)


def section(name: str) -> dict[str, str]:
    return {key: twins["uk"] for key, twins in _sentences()[name].items()}
