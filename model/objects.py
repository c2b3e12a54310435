"""COCO's 80 kinds of object, and the words that captions call them by."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from model.bundle import WEIGHTS
from model.graph import Array
from model.naming import read_table
from model.vocabulary import words

# Phrases in which one of those words means something else.
OTHER_SENSE = re.compile(
    r"\b(?:(?:baby|adult|mother|young) (?=elephant|giraffe|zebra|bear|cow|sheep|bird|animal)"
    r"|passenger (?=train|jet|bus|plane)"
    r"|(?<=toilet )(?:seat|bowl)|(?<=train )cars?|(?:home|license) plate)"
)


@cache
def kinds() -> dict[str, str]:
    """COCO's name → the same thing's name in things.tsv."""
    return {row["name"]: row["thing"] for row in read_table(WEIGHTS / "objects.tsv")}


@cache
def _names() -> tuple[dict[str, str], re.Pattern[str]]:
    names = {
        word: row["name"]
        for row in read_table(WEIGHTS / "objects.tsv")
        for word in (row["name"], *filter(None, row["words"].split(",")))
    }
    return names, re.compile(rf"\b({'|'.join(sorted(names, key=len, reverse=True))})(?:e?s)?\b")


def mentions(caption: str) -> dict[str, str]:
    """Each word that names an object, with the object's kind."""
    names, pattern = _names()
    return {w: names[w] for w in pattern.findall(OTHER_SENSE.sub("", " ".join(words(caption))))}


def mentioned(caption: str) -> set[str]:
    return set(mentions(caption).values())


def named_by(vocabulary: Sequence[str]) -> Array:
    """(words, kinds): whether the word ends a name of that kind of object.

    "dog" counts for a dog and for a hot dog, since a word alone cannot tell which is meant.
    """
    rows = {word: row for row, word in enumerate(vocabulary)}
    columns = {kind: column for column, kind in enumerate(kinds())}
    table = np.zeros((len(rows), len(columns)), bool)
    names = _names()[0]
    for name, kind in names.items():
        head = name.split()[-1]
        for word in (head, f"{head}s", f"{head}es") if head in names else ():
            if word in rows:
                table[rows[word], columns[kind]] = True
    return table
