"""Makes the SigLIP text vectors that serving names things with.

    python -m training.text_vectors

Run it after any change to things.tsv or prompts.tsv. It takes a few minutes.
"""

import string
from collections.abc import Sequence

import numpy as np
from sentencepiece import SentencePieceProcessor
from tqdm import tqdm

from model import siglip
from model.bundle import WEIGHTS
from model.encoders import ENCODERS
from model.graph import Array, open_session
from model.hub import cache_folder
from model.naming import VECTORS, read_table, unit
from model.vocabulary import SPECIAL, Vocabulary
from training.parallel_text import our_corpus
from training.ranges import measure

TEMPLATES = ("a photo of {}", "a close-up photo of {}")
RIDGE = 0.3


class TextEncoder:
    def __init__(self, samples: Sequence[str]) -> None:
        """The int8 tower, with its ranges measured on `samples`."""
        source = ENCODERS["siglip-b16"]
        self._pieces = SentencePieceProcessor(str(source.file("spiece.model")))
        weights = source.weights()
        ranges = measure(*siglip.text_tower(weights, None), map(self._feed, samples))
        graph, _ = siglip.text_tower(weights, ranges)
        self._session = open_session(graph.serialise())

    def __call__(self, text: str) -> Array:
        return unit(self._session.run(None, self._feed(text))[0][0])

    def _feed(self, text: str) -> dict[str, Array]:
        """As SigLIP was trained: small letters, no punctuation, padded with the end token."""
        plain = text.lower().translate(str.maketrans("", "", string.punctuation))
        pieces = self._pieces.encode(plain)[: siglip.TEXT_LENGTH - 1]
        padding = [self._pieces.eos_id()] * (siglip.TEXT_LENGTH - len(pieces))
        return {"pieces": np.array([pieces + padding])}


def word_vectors(captions: Sequence[str], vectors: Array) -> tuple[list[str], Array]:
    """A vector for each word, such that a caption's words add up to nearly its own vector.

    Row 0 is what every caption has in common. It is a ridge regression.
    """
    vocabulary = Vocabulary.count(captions, 2)
    bags = np.zeros((len(captions), len(vocabulary)), np.float32)
    for bag, caption in zip(bags, captions, strict=True):
        bag[[0, *(token for token in vocabulary.encode(caption) if token >= len(SPECIAL))]] = 1
    gram = bags.T @ bags + RIDGE * np.eye(len(vocabulary))
    return vocabulary.words, np.linalg.solve(gram, bags.T @ vectors)


def main() -> None:
    things = [row["en"] for row in read_table(WEIGHTS / "things.tsv")]
    prompts = [row["prompt"] for row in read_table(WEIGHTS / "prompts.tsv")]
    captions = [english for english, _ in our_corpus("written-*.tsv")]
    phrases = [template.format(thing) for thing in things for template in TEMPLATES]

    cache = cache_folder() / "text-vectors.npz"
    known: dict[str, Array] = {}
    if cache.exists():
        with np.load(cache) as saved:
            known = dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))
    encode = TextEncoder(phrases[::100] + prompts[::10] + captions[::300])
    for text in tqdm(sorted({*phrases, *prompts, *captions} - set(known)), "Text", unit="phrase"):
        known[text] = encode(text)
    np.savez(cache, texts=list(known), vectors=list(known.values()))

    def vectors(texts: Sequence[str]) -> Array:
        return np.stack([known[text] for text in texts])

    named = unit(vectors(phrases).reshape(len(things), len(TEMPLATES), -1).mean(axis=1))
    words, table = word_vectors(captions, vectors(captions))
    np.savez_compressed(
        VECTORS,
        phrases=np.concatenate([named, vectors(prompts)]).astype(np.float16),
        words=words,
        word_vectors=table.astype(np.float16),
    )


if __name__ == "__main__":
    main()
