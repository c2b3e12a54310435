"""Google Translate through deep-translator, with the guards that it lacks."""

from functools import partial
from types import SimpleNamespace

import requests
from deep_translator import GoogleTranslator, google

from app.deadline import within
from model import ukrainian
from model.vocabulary import words

# deep-translator sends with no timeout and takes none, so a stalled call would never end.
google.requests = SimpleNamespace(get=partial(requests.get, timeout=30))


def translate_online(english: str, seconds: float) -> str | None:
    """The translation, or None if Google fails, is late, or answers with something else."""
    # A translator keeps the text in its own fields, so each call gets a new one.
    try:
        text = within(seconds, lambda: GoogleTranslator("en", "uk").translate(english))
    except Exception:
        return None
    text = " ".join((text or "").replace("'", "’").replace("ʼ", "’").split())
    said = [word for word in ukrainian.tokens(text) if word != ","]
    known = sum(ukrainian.look_up(word).known for word in said)
    plausible = 0 < len(said) <= 2 * len(words(english)) + 2 and known >= 0.7 * len(said)
    return text if plausible else None
