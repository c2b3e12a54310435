"""English as the networks see it: lower-case words, each with a number."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

PAD, UNKNOWN, START, END = range(4)
SPECIAL = ("<pad>", "<unknown>", "<start>", "<end>")


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:['-][^\W_]+)*", text.lower().replace("’", "'"))


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


class Vocabulary:
    def __init__(self, entries: Sequence[str]) -> None:
        self.words = list(entries)
        self.numbers = {word: number for number, word in enumerate(entries)}

    @classmethod
    def count(cls, texts: Iterable[str], least: int) -> Self:
        """The words that occur at least `least` times, the most frequent first."""
        counts = Counter(word for text in texts for word in words(text))
        return cls([*SPECIAL, *(word for word, count in counts.most_common() if count >= least)])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((folder / "vocabulary.txt").read_text("utf-8").split())

    def save(self, folder: Path) -> None:
        (folder / "vocabulary.txt").write_text("\n".join(self.words) + "\n", "utf-8")

    def encode(self, text: str) -> list[int]:
        return [self.numbers.get(word, UNKNOWN) for word in words(text)]

    def decode(self, tokens: Iterable[int]) -> str:
        return " ".join(self.words[token] for token in tokens)

    def __len__(self) -> int:
        return len(self.words)
