"""Puts what was seen into the words that the listener hears."""

import re
import textwrap
from collections.abc import Sequence

from app.description import Note
from app.wording import say
from model import ukrainian
from model.classifier import Certainty
from model.naming import Thing
from model.sight import Sight
from model.vocabulary import sentence

SPOKEN_TEXT = 160  # characters of printed text that are spoken unasked
# An adjective's masculine ending → its feminine, neuter and plural ones
ENDINGS = {"ий": {"f": "а", "n": "е", "pl": "і"}, "ій": {"f": "я", "n": "є", "pl": "і"}}


def name(sight: Sight) -> tuple[str, str]:
    """The Ukrainian and English captions of a thing, or of a picture that is not a photo."""
    thing = sight.thing
    if thing is None:
        return sentence(say(f"kind.{sight.kind}")), sentence(say(f"kind.{sight.kind}", "en"))
    uk, en = thing.uk, thing.en
    if sight.kind == "drawing":
        uk, en = say("speech.drawing_of", thing=uk), say("speech.drawing_of", "en", thing=en)
    elif sight.colour:
        key = f"colour.{sight.colour.replace(' ', '_')}"
        stem, ending = say(key)[:-2], say(key)[-2:]
        uk = f"{stem}{ENDINGS[ending].get(thing.gender, ending)} {uk}"
        article, _, rest = en.partition(" ")
        if article in ("a", "an"):
            en = f"{'an' if sight.colour[0] in 'aeiou' else 'a'} {say(key, 'en')} {rest}"
        else:
            en = f"{say(key, 'en')} {en}"
    return sentence(uk), sentence(en)


def hedged(caption: str) -> str:
    """“Схоже, собака біжить по траві”, but “Схоже, це пляшка шампуню”."""
    clause = ukrainian.tokens(caption.partition(",")[0])
    key = (
        "speech.hedge"
        if any(ukrainian.look_up(word).finite for word in clause)
        else "speech.hedge_thing"
    )
    return say(key, sentence=caption[:1].lower() + caption[1:])


def subject(caption: str | None, certainty: Certainty, guess: Thing | None) -> str:
    if caption is None:
        return ""
    if certainty != "sure":
        return hedged(caption)
    return f"{caption} {hedged(sentence(guess.uk))}" if guess else caption


def spoken(subject: str, text: str, advice: Sequence[Note], *, whole: bool) -> str:
    """The most useful words first: what it is, what it says, then what to do."""
    parts = [subject] if subject else []
    if text:
        lines = " ".join(f"{line}," if line[-1].isalnum() else line for line in text.splitlines())
        if whole or len(lines) <= SPOKEN_TEXT:
            parts.append(say("speech.text", text=re.sub(",$", ".", lines)))
        else:
            start = textwrap.wrap(lines, SPOKEN_TEXT, break_on_hyphens=False)[0]
            parts.append(say("speech.text_start", text=start.rstrip(",.")))
    return " ".join([*parts, *(note.message() for note in advice)])
