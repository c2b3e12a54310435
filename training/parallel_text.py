"""English–Ukrainian pairs: our own corpus, and Multi30k cleaned to its spelling."""

import csv
import hashlib
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from model import ukrainian
from model.vocabulary import words
from training.photo_sets import DataError

CORPUS = Path(__file__).with_name("corpus")

Pair = tuple[str, str]


def read_pairs(path: Path) -> list[Pair]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        if not {"en", "uk"} <= set(rows.fieldnames or ()):
            raise DataError(f"{path} needs a header with the columns en and uk.")
        return [(row["en"], row["uk"]) for row in rows if row["en"] and row["uk"]]


def our_corpus(pattern: str = "*-*.tsv") -> list[Pair]:
    files = sorted(CORPUS.glob(pattern))
    return [(english, target(text)) for path in files for english, text in read_pairs(path)]


def multi30k(folder: Path) -> list[Pair]:
    """The training pairs, less those with Latin letters, bad grammar or a lopsided length."""
    kept = []
    for english, raw in read_pairs(folder / "multi30k_train.tsv"):
        text = target(raw)
        ratio = len(ukrainian.tokens(text)) / max(1, len(words(english)))
        if (
            0.4 <= ratio <= 1.6
            and not re.search("[a-zA-Zыэъё]", text)
            and not ukrainian.clashes(text)
        ):
            kept.append((english, text))
    return kept


def target(text: str) -> str:
    """A sentence as the network writes it: no capital, no full stop, plain spellings."""
    text = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", text))
    text = re.sub("['ʼ`‘]", "’", " ".join(text.split()))
    text = re.sub(r" ([,.;:!?])", r"\1", text).strip(" .")
    return ukrainian.plain(text[:1].lower() + text[1:])


def split_dev(pairs: Sequence[Pair], one_in: int) -> tuple[list[Pair], list[Pair]]:
    """Train and dev, by a hash of the English, so that a pair stays put as the corpus grows."""
    parts: tuple[list[Pair], list[Pair]] = ([], [])
    for pair in pairs:
        digest = hashlib.sha256(" ".join(words(pair[0])).encode()).hexdigest()
        parts[int(digest, 16) % one_in == 0].append(pair)
    return parts
