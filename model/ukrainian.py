"""What a dictionary and a few rules can tell about a Ukrainian sentence."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import pymorphy3

VOWELS = "аеєиіїоуюя"
AFTER_VOWEL = {"іде": "йде", "ідуть": "йдуть", "уздовж": "вздовж"}
CASES = frozenset({"nomn", "gent", "datv", "accs", "ablt", "loct"})
GOVERNS = {
    **dict.fromkeys(("в", "у", "на", "по", "об"), frozenset({"accs", "loct"})),
    **dict.fromkeys(("з", "із", "зі"), frozenset({"gent", "ablt"})),
    **dict.fromkeys(("під", "над", "перед", "між", "за"), frozenset({"accs", "ablt"})),
    **dict.fromkeys(("через", "крізь", "повз"), frozenset({"accs"})),
    **dict.fromkeys(("біля", "до", "для", "від", "без", "посеред", "серед"), frozenset({"gent"})),
}
TWO = {"два": {"masc", "neut"}, "дві": {"femn"}}

Form = tuple[str, str]  # a case, and a gender or "plur"


@dataclass(frozen=True)
class Entry:
    known: bool
    lemmas: frozenset[str]
    adjective: frozenset[Form]  # the forms that the word can be as an adjective
    noun: frozenset[Form]
    verb: bool  # can be one
    finite: bool  # can be a verb in the present tense, and no noun


@cache
def _dictionary() -> pymorphy3.MorphAnalyzer:
    return pymorphy3.MorphAnalyzer(lang="uk")


@lru_cache(20_000)
def look_up(word: str) -> Entry:
    spelt = word.replace("’", "'")
    head, _, tail = spelt.rpartition("-")
    if not _dictionary().word_is_known(spelt):
        # Colours compound freely (червоно-жовтий), and the last part carries the grammar.
        if head and all(part.endswith("о") or look_up(part).known for part in head.split("-")):
            return look_up(tail)
        return Entry(False, frozenset({word}), frozenset(), frozenset(), False, False)

    readings = _dictionary().parse(spelt)
    forms: dict[bool, set[Form]] = {True: set(), False: set()}
    for tag in (reading.tag.grammemes for reading in readings):
        if tag & {"ADJF", "NOUN"}:
            genders = {"plur"} if tag & {"plur", "Pltm"} else tag & {"masc", "femn", "neut"}
            # The dictionary leaves the case off some nominatives.
            forms["ADJF" in tag] |= {(c, g) for c in tag & CASES or {"nomn"} for g in genders}
    lemmas = frozenset(reading.normal_form for reading in readings)
    verb = any("VERB" in reading.tag for reading in readings)
    finite = not forms[False] and any({"VERB", "3per"} <= r.tag.grammemes for r in readings)
    return Entry(True, lemmas, frozenset(forms[True]), frozenset(forms[False]), verb, finite)


def tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:[’-][^\W_]+)*|,", text.lower())


def lemmas(text: str) -> set[str]:
    return {lemma for word in tokens(text) for lemma in look_up(word).lemmas}


def clashes(text: str) -> list[tuple[str, str]]:
    """Neighbours that cannot agree: a preposition and its case, an adjective or "two" and its
    noun, the sentence's start ("") and a subject that is not in the nominative, or a preposition
    and the sentence's end."""
    said = ["", *tokens(text)]
    found = [(said[-1], "")] if said[-1] in GOVERNS else []
    for first, second in pairwise(said):
        adjective, entry = look_up(first).adjective, look_up(second)
        forms = entry.adjective | entry.noun
        if not forms or entry.verb or second in GOVERNS:
            continue
        if not first:
            agrees = any(case == "nomn" for case, _ in forms)
        elif first in GOVERNS:
            agrees = any(case in GOVERNS[first] for case, _ in forms)
        elif first in TWO and not entry.adjective:
            genders = {gender for lemma in entry.lemmas for _, gender in look_up(lemma).noun}
            agrees = bool(genders & TWO[first])
        else:
            agrees = not adjective or bool(adjective & forms)
        if not agrees:
            found.append((first, second))
    return found


def plain(text: str) -> str:
    """One spelling for each of в/у, з/із/зі and і/й/та, so that a network need not choose."""
    for variants, spelling in (("у", "в"), ("із|зі", "з"), ("й|та", "і")):
        text = re.sub(rf"(?<![\w’-])(?:{variants})(?= )", spelling, text)
    return text


def euphonic(text: str) -> str:
    """Chooses between в and у, з, із and зі, і, й and та, by the sounds around them."""
    parts = text.split(" ")
    for i, (word, after) in enumerate(pairwise([*parts, " "])):
        after_vowel = i > 0 and parts[i - 1][-1] in VOWELS
        if word == "в":
            if not (after_vowel or after[0] in VOWELS) or re.match("[вф]|льв|[зсдтх]в", after):
                parts[i] = "у"
        elif word == "з" and after[0] in "зсцчшщж":
            parts[i] = "із" if after[1:2] in VOWELS else "зі"
        elif word == "і" and after[0] in "аеіоу":
            parts[i] = "й" if after_vowel else "та"
        elif after_vowel:
            parts[i] = AFTER_VOWEL.get(word, word)
    return " ".join(parts)
