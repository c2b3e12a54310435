"""A photo's features to an English caption, with any captioner bundle."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from model.bundle import Decoder, open_bundle
from model.encoders import Encoder
from model.graph import Array
from model.search import Tokens, beam_search
from model.stopwatch import stage
from model.vocabulary import END, Vocabulary, sentence

LONGEST = 24

# Words that cannot end a sentence, and that may well come twice in one.
GLUE = frozenset(
    "a an the of in on at to with and or but by for from into onto over under near next is are "
    "was has have its his her their that which who while as some two very each beside between "
    "through toward towards against atop behind along across wearing holding".split()
)

# The data sets have these, but who someone is, or what money it is, is never guessed.
NEVER = ("obama", "president", "dollar")


@dataclass(frozen=True)
class Caption:
    text: str
    log_probs: tuple[float, ...]  # one for each word, then one for the end
    score: float


class Captioner:
    def __init__(self, name: str, threads: int, sayable: Container[str] | None = None) -> None:
        """With `sayable`, it keeps to those words."""
        with open_bundle(name, "captioner") as (folder, manifest):
            self.folder, self.manifest = folder, manifest
            self.vocabulary = Vocabulary.load(folder)
            self.decoder = Decoder(folder / "start.onnx", folder / "step.onnx")
            self.encoder = Encoder(str(manifest.encoder), threads)
        self._glue = {self.vocabulary.numbers.get(word) for word in GLUE}
        unsaid = [
            word in NEVER or (sayable is not None and word not in sayable)
            for word in self.vocabulary.words
        ]
        self._bias = np.where(unsaid, np.float32(-np.inf), np.float32(0))

    @stage("search")
    def captions(
        self, features: Array, beam: int | None = None, bias: Array | float = 0
    ) -> list[Caption]:
        """Whole sentences, the best first. `bias` is added to each word's log-probability."""
        step, bias = self.decoder.begin(features), self._bias + bias
        found = beam_search(
            lambda tokens, parents: step(tokens, parents) + bias,
            self._forbidden,
            beam=beam or self.manifest.beam,
            longest=LONGEST,
            length_penalty=self.manifest.length_penalty,
        )
        penalty, decode = self.manifest.length_penalty, self.vocabulary.decode
        return [Caption(sentence(decode(h.tokens)), h.log_probs, h.score(penalty)) for h in found]

    def _forbidden(self, said: Tokens) -> list[int]:
        """No dangling end, and nothing said twice.

        A word comes again only after a new modifier: "a black dog and a brown dog", but not
        "a black dog and a dog" or "a dog and a black dog".
        """
        tokens = list(said[-1:])
        if said and said[-1] in self._glue:
            tokens += [END, *(token for token in said if token not in self._glue)]
        glued = [token in self._glue for token in said]
        for i, follower in enumerate(said[1:]):
            if glued[max(0, i - 1) : i + 2] == [True, False, True]:
                tokens.append(said[i])
            if said[i] == said[-1] and (
                follower not in self._glue or said[i - 1 : i] == said[-2:-1]
            ):
                tokens.append(follower)
        return tokens
