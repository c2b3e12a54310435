"""Zero-shot naming: a photo's pooled vector against text vectors that were made ahead of time."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from model.bundle import WEIGHTS
from model.graph import Array
from model.vocabulary import words

VECTORS = WEIGHTS / "text-vectors.npz"
SHARPNESS = 117  # SigLIP's own logit scale


@dataclass(frozen=True)
class Thing:
    en: str
    uk: str
    broader: str  # the `en` of the thing to fall back on; empty for a broad thing
    group: str
    gender: str

    @property
    def en_bare(self) -> str:
        return self.en.removeprefix("a ").removeprefix("an ")


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)


def softmax(likeness: Array) -> Array:
    weights = np.exp(SHARPNESS * (likeness - likeness.max()))
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True)
class Naming:
    thing: Thing
    likeness: float  # the cosine of the photo and the thing's phrase
    share: float  # of the softmax over all things, synonyms together
    broader: Thing
    broader_share: float
    groups: dict[str, float]  # each group's share
    prompts: dict[tuple[str, str], float]  # (group, label) → the likeness of its best prompt

    def best(self, group: str) -> list[tuple[float, str]]:
        """A group's labels with their likeness, the likeliest first."""
        found = [(v, label) for (kind, label), v in self.prompts.items() if kind == group]
        return sorted(found, reverse=True)


class Namer:
    def __init__(self) -> None:
        self.things = [Thing(**row) for row in read_table(WEIGHTS / "things.tsv")]
        self._prompts = [(r["group"], r["label"]) for r in read_table(WEIGHTS / "prompts.tsv")]
        with np.load(VECTORS) as saved:
            self.vectors = unit(saved["phrases"].astype(np.float32))  # things, then prompts
            self._word_vectors = saved["word_vectors"]
            self._words = {str(word): row for row, word in enumerate(saved["words"])}
        if len(self.vectors) != len(self.things) + len(self._prompts):
            raise ValueError("The text vectors are stale: run python -m training.text_vectors")

        self.rows = {thing.en: row for row, thing in enumerate(self.things)}
        self._broader = np.array([self.rows[thing.broader or thing.en] for thing in self.things])
        _, self._synonym = np.unique([thing.uk for thing in self.things], return_inverse=True)
        self._groups, self._group = np.unique([t.group for t in self.things], return_inverse=True)

    def name(self, photo: Array) -> Naming:
        """`photo` is the pooled vector at unit length."""
        # einsum, because BLAS would wake threads of its own that then spin on the encoder's cores.
        likeness, others = np.split(np.einsum("ij,j", self.vectors, photo), [len(self.things)])
        shares = softmax(likeness)
        merged = np.bincount(self._synonym, shares)
        best = int(np.argmax(np.where(self._synonym == merged.argmax(), shares, 0)))
        families = np.bincount(self._broader, shares)
        prompts: dict[tuple[str, str], float] = {}
        for key, value in zip(self._prompts, others.tolist(), strict=True):
            prompts[key] = max(value, prompts.get(key, -1))
        groups = np.bincount(self._group, shares)
        return Naming(
            thing=self.things[best],
            likeness=float(likeness[best]),
            share=float(merged.max()),
            broader=self.things[families.argmax()],
            broader_share=float(families.max()),
            groups=dict(zip(self._groups.tolist(), groups.tolist(), strict=True)),
            prompts=prompts,
        )

    def fit(self, photo: Array, caption: str) -> float:
        """The likeness of a photo and a caption, whose text vector is estimated from its words."""
        rows = [0, *{self._words[word] for word in words(caption) if word in self._words}]
        return float(unit(self._word_vectors[rows].sum(axis=0, dtype=np.float32)) @ photo)
