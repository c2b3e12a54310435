"""Every sentence that a user sees or hears. They stand in wording.toml, in both languages."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["uk", "en"]


@cache
def _sentences() -> dict[str, dict[str, dict[Language, str]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def say(key: str, language: Language = "uk", **fields: object) -> str:
    """The sentence under a key such as "note.dark"."""
    section, name = key.split(".")
    return _sentences()[section][name][language].format(**fields)


def section(name: str) -> dict[str, str]:
    return {key: twins["uk"] for key, twins in _sentences()[name].items()}
