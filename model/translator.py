"""English captions to Ukrainian with a translator bundle, checked before they are believed."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from sentencepiece import SentencePieceProcessor

from model import captioner, ukrainian
from model.bundle import Decoder, open_bundle
from model.search import Tokens, beam_search
from model.vocabulary import END, START, Vocabulary, sentence, words

# The source's first token names the style: our own corpus's, or Multi30k's literal one.
OUR_STYLE, LITERAL_STYLE = START, END
LONGEST_SOURCE = 60
# On the dev photos of COCO and Flickr8k, a tenth of the translations have a piece less likely than
# this, and they hold 12 of the 13 that lose the meaning (model-labelled).
LEAST_CHANCE = 0.6

# (style, beam), tried in turn. Our style is safe only where our corpus reaches, and there greedy
# search nearly always passes the checks.
Attempts = tuple[tuple[int, int], ...]
OURS: Attempts = ((OUR_STYLE, 1), (OUR_STYLE, 6))
LITERAL: Attempts = ((LITERAL_STYLE, 6),)


class Lexicon(BaseModel, frozen=True):
    """What the corpus says of single words."""

    english: frozenset[str]  # every English word of the corpus
    spellings: frozenset[str]  # words of the corpus that the dictionary lacks
    pairs: frozenset[tuple[str, str]]  # neighbours in the corpus that the rules would refuse
    needs: dict[str, frozenset[str]]  # an English word → lemmas, one of which must be said
    licences: dict[str, frozenset[str]]  # a lemma → English words, one of which must be there

    def faults(self, english: str, text: str) -> list[str]:
        """Words that are made up, ungrammatical, dropped or added."""
        source, said, lemmas = set(words(english)), ukrainian.tokens(text), ukrainian.lemmas(text)
        entries = {word: ukrainian.look_up(word) for word in said if word != ","}
        return [
            *(
                word
                for word, entry in entries.items()
                if not (entry.known or word in self.spellings)
            ),
            *(" ".join(pair) for pair in ukrainian.clashes(text) if pair not in self.pairs),
            *(word for word in source if word in self.needs and not self.needs[word] & lemmas),
            *(
                word
                for word, entry in entries.items()
                if all(
                    lemma in self.licences and not self.licences[lemma] & source
                    for lemma in entry.lemmas
                )
            ),
        ]

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        return cls.model_validate_json((folder / "lexicon.json").read_bytes())


@dataclass(frozen=True)
class Translation:
    text: str
    unknown: tuple[str, ...] = ()  # English words that the translator never learnt
    faults: tuple[str, ...] = ()
    chance: float = 1  # of its least likely piece

    @property
    def doubtful(self) -> bool:
        return bool(self.unknown or self.faults) or self.chance < LEAST_CHANCE


class Translator:
    def __init__(self, name: str = "translator") -> None:
        with open_bundle(name, "translator") as (folder, manifest):
            self.manifest = manifest
            self.vocabulary = Vocabulary.load(folder)
            self._pieces = SentencePieceProcessor(str(folder / "pieces.model"))
            self._lexicon = Lexicon.load(folder)
            self._decoder = Decoder(folder / "start.onnx", folder / "step.onnx")
        ukrainian.look_up("фото")  # opens the dictionary now, not in the first request

    def translate(self, english: str, attempts: Attempts | None = None) -> Translation:
        """The likeliest hypothesis that passes the checks, or else the least faulty."""
        source = self.vocabulary.encode(english)
        if not source:
            return Translation("")
        if len(source) > LONGEST_SOURCE:
            raise ValueError(f"A caption has at most {LONGEST_SOURCE} words.")
        distinct = dict.fromkeys(words(english))
        unknown = tuple(word for word in distinct if word not in self.vocabulary.numbers)

        if attempts is None:
            familiar = len(source) <= captioner.LONGEST and self._lexicon.english.issuperset(
                distinct
            )
            attempts = OURS + LITERAL if familiar else LITERAL

        tried, penalty = {}, self.manifest.length_penalty
        for style, beam in attempts:
            for found in beam_search(
                self._decoder.begin(np.array([style, *source])),
                _loops,
                beam=beam,
                longest=min(90, 3 * len(source) + 8),
                length_penalty=penalty,
            ):
                text = " ".join(self._pieces.decode(found.tokens).split())
                faults = tuple(self._lexicon.faults(english, text))
                chance = math.exp(min(found.log_probs))
                translation = Translation(
                    sentence(ukrainian.euphonic(text)), unknown, faults, chance
                )
                if not faults:
                    return translation
                tried[len(faults), style, -found.score(penalty)] = translation
        return tried[min(tried)]


def _loops(said: Tokens) -> list[int]:
    """The pieces that would finish saying the last few pieces over again."""
    return [
        said[-size]
        for size in range(1, min(6, (len(said) + 1) // 2) + 1)
        if said[len(said) - size + 1 :] == said[len(said) - 2 * size + 1 : len(said) - size]
    ]
